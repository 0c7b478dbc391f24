package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/support/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "usher", versionLine()) },
	}
}

func versionLine() string {
	line := fmt.Sprintf("%s %s %s/%s", version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if commit := version.Commit(); commit != "" {
		line += " commit " + commit
	}
	return line
}
