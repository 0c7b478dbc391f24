package cli

import "github.com/spf13/cobra"

// drainFlags are those that the drains of a room and of a fleet share.
type drainFlags struct {
	undo       bool
	closesInMS *int64
}

// define comes after the command's other flags, since it scopes their variables too.
func (d *drainFlags) define(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&d.undo, "undo", false, "take new players again")
	optionalFlag(flags, &d.closesInMS, "closes-in", "close after this `DURATION`, such as 5m (default: never)", parseMS)
	scopeVariables(flags, "drain")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if d.undo && d.closesInMS != nil {
			return usagef("--undo and --closes-in do not go together")
		}
		return nil
	}
}

func describeDeadline(closesInMS *int64) string {
	if closesInMS == nil {
		return ""
	}
	return ", closes in " + formatMS(*closesInMS)
}
