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
)

// Main runs the command line and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	return execute(ctx, args, stdout, stderr)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "usher",
		Short: "A room registry and host for multiplayer games",
		Long: "usher is a room registry and host for multiplayer games.\n\n" +
			"Each flag has a variable too: --admin-key is USHER_ADMIN_KEY. The flag wins.\n\n" +
			"Exit codes: 0 done, 1 refused or failed, 2 wrong usage, 3 usher is unavailable.",
		SilenceUsage:  true,
		SilenceErrors: true,
		Version:       versionLine(),
	}
	// This keeps cobra from taking -v too.
	root.Flags().Bool("version", false, "print the version")
	root.SetVersionTemplate("usher {{.Version}}\n")
	root.AddCommand(
		agentCommand(), consoleCommand(), demoCommand(), demoGameCommand(), deployCommand(), deploymentsCommand(), exportCommand(),
		fleetsCommand(), healthCommand(), importCommand(), keysCommand(), loadCommand(), logsCommand(), machinesCommand(), processesCommand(), scaleCommand(), sidecarCommand(),
		regionsCommand(), roomsCommand(), runCommand(), serveCommand(), versionCommand(),
	)
	return root
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root, understood := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(readVariables(cmd.Flags()), cmd.ValidateRequiredFlags())
		understood = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	code := exitUsage
	if understood {
		code = exitCode(err)
	}
	fmt.Fprintln(stderr, "usher:", printableLines(err.Error()))
	if code == exitUsage {
		// cobra has no type for a wrong number of arguments.
		if strings.Contains(err.Error(), " arg(s)") {
			fmt.Fprintln(stderr, "Usage:", cmd.UseLine())
		}
		fmt.Fprintf(stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	return code
}
