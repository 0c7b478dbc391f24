// Package cli is the usher command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// The exit codes.
const (
	exitFailed = 1
	exitUsage  = 2
)

// Main runs the command line and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	understood := false
	root := &cobra.Command{
		Use:   "usher",
		Short: "A room registry and host for multiplayer games",
		Long: "usher is a room registry and host for multiplayer games.\n\n" +
			"Each flag has a variable too: --admin-key is USHER_ADMIN_KEY. The flag wins.",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := errors.Join(readVariables(cmd.Flags()), cmd.ValidateRequiredFlags())
			understood = err == nil
			return err
		},
	}
	root.AddCommand(serveCommand(), keysCommand(), versionCommand())
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	switch {
	case err == nil:
		return 0
	case !understood:
		fmt.Fprintf(stderr, "usher: %v\nSee '%s --help'.\n", err, cmd.CommandPath())
		return exitUsage
	}
	fmt.Fprintln(stderr, "usher:", err)
	return exitFailed
}

// readVariables gives each flag that was not on the command line the value of its variable.
func readVariables(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "USHER_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(variable); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
			err = errors.Join(err, fmt.Errorf("%s is not a valid %s", variable, flag.Value.Type()))
		}
	})
	return err
}
