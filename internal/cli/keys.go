package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/auth"
	"github.com/usher-rooms/usher/registry/api"
)

func keysCommand() *cobra.Command {
	var request api.KeyRequest
	var file string
	create := &cobra.Command{
		Use:   "create NAME --role ROLE --in-file FILE",
		Short: "Make a key, add its hash to a keys file, and print the key",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Name = args[0]
			secret, err := auth.AddToFile(file, request)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), secret)
			}
			return err
		},
	}
	flags := create.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "the key's `ROLE`: viewer, server, matchmaker, agent or admin")
	flags.StringVar(&request.Env, "only-env", "", "confine the key to the environment `ENV`")
	flags.StringVar(&request.Fleet, "only-fleet", "", "confine the key to the fleet `FLEET`")
	flags.StringVar(&file, "in-file", "", "the keys `FILE` of 'usher serve --keys-file', made if it is missing")
	_ = create.MarkFlagRequired("role")
	_ = create.MarkFlagRequired("in-file")

	keys := &cobra.Command{Use: "keys", Short: "Make API keys"}
	keys.AddCommand(create)
	return keys
}
