package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/registry/api"
)

func keysCommand() *cobra.Command {
	return group("keys", "List, make and revoke API keys", listKeysCommand, createKeyCommand(), revokeKeyCommand())
}

func createKeyCommand() *cobra.Command {
	var request api.KeyRequest
	var file string
	online := withRemote(func(ctx context.Context, r *remote, _ []string) error {
		key, err := r.CreateKey(ctx, request)
		if err == nil {
			showNewKey(r.output, key)
			r.notef("Made %s: %s of %s. The key is shown only this once.", key.ID, key.Role, describeReach(key))
		}
		return err
	})
	cmd := &cobra.Command{
		Use:   "create NAME --role ROLE",
		Short: "Make a key and print it",
		Long:  "Make a key and print it. It lives in Redis, or with --in-file in a keys file, which needs no server.",
		Args: cobra.MatchAll(cobra.ExactArgs(1), func(cmd *cobra.Command, _ []string) error {
			// Variables are read later, so USHER_ENV is not refused.
			if cmd.Flags().Changed("env") && !cmd.Flags().Changed("only-env") {
				return errors.New("--env does not confine a key; use --only-env, or leave it out for a key to every environment")
			}
			return nil
		}),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			request.Name = args[0]
			if file == "" {
				return online(cmd, args)
			}
			secret, err := auth.AddToFile(file, request)
			if err != nil {
				return err
			}
			out := outputOf(cmd)
			showNewKey(out, api.Key{Key: secret, Name: request.Name, Role: request.Role, Env: request.Env, Fleet: request.Fleet, Source: "file"})
			return out.err
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "the key's `ROLE`: viewer, server, matchmaker, agent or admin")
	filterFlag(flags, &request.Env, "only-env", "confine the key to the environment `ENV`")
	filterFlag(flags, &request.Fleet, "only-fleet", "confine the key to the fleet `FLEET`")
	filterFlag(flags, &file, "in-file", "add the key's hash to this keys `FILE` of 'usher serve --keys-file', made if it is missing")
	_ = cmd.MarkFlagRequired("role")
	completeFlag(cmd, "role", choices("viewer", "server", "matchmaker", "agent", "admin"))
	completeFlag(cmd, "only-fleet", complete(fleetNames))
	return cmd
}

// showNewKey writes the secret alone, so that a shell can capture it.
func showNewKey(out *output, key api.Key) {
	out.result(key, func() { out.line(key.Key) })
}

func describeReach(key api.Key) string {
	return fmt.Sprintf("environment %s and fleet %s", cmp.Or(key.Env, unconfined), cmp.Or(key.Fleet, unconfined))
}

const unconfined = "(any)"

func listKeysCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the keys of every environment that yours reaches",
		Args:  cobra.NoArgs,
		RunE: withRemote(func(ctx context.Context, r *remote, _ []string) error {
			keys, err := r.Keys(ctx)
			if err != nil {
				return err
			}
			r.result(api.KeyList{Keys: keys}, func() {
				t := r.table("ID", "NAME", "ROLE", "ENV", "FLEET", "SOURCE", "CREATED")
				for _, key := range keys {
					t.row(key.ID, key.Name, string(key.Role), cmp.Or(key.Env, unconfined), cmp.Or(key.Fleet, unconfined), key.Source, formatTimeIfAny(key.CreatedAt))
				}
				t.flush()
			})
			return nil
		}),
	}
}

func revokeKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "revoke ID",
		Short:             "Revoke a key, by the id that 'usher keys list' shows",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			err := r.RevokeKey(ctx, args[0])
			if err == nil {
				r.result(receipt{Action: "key.revoke", Target: args[0]}, func() { r.line("Revoked " + args[0]) })
			}
			return err
		}),
	}
}
