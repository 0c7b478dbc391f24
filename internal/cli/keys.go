package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/registry/api"
)

func keysCommand() *cobra.Command {
	return group("keys", "List, make and revoke API keys", listKeysCommand, createKeyCommand(),
		verb("revoke ID", "Revoke a key or end a session, by the id that 'usher keys list' shows", nothing, revokeKey))
}

func createKeyCommand() *cobra.Command {
	var request api.KeyRequest
	var file string
	var lastsMS *int64
	online := withRemote(func(ctx context.Context, r *remote, _ []string) error {
		key, err := r.CreateKey(ctx, request)
		if err == nil {
			// The secret stands alone, so that a shell can capture it.
			r.result(key, key.Key)
			r.notef("Made %s: %s of environment %s and fleet %s. The key is shown only this once.",
				key.ID, key.Role, cmp.Or(key.Env, unconfined), cmp.Or(key.Fleet, unconfined))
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
			if request.Name = args[0]; lastsMS != nil {
				request.ExpiresAt = &api.Time{Time: time.Now().Add(time.Duration(*lastsMS) * time.Millisecond).UTC()}
			}
			if file == "" {
				return online(cmd, args)
			}
			secret, err := auth.AddToFile(file, request)
			if err != nil {
				return err
			}
			out := outputOf(cmd)
			out.result(api.Key{Key: secret, Name: request.Name, Role: request.Role, Env: request.Env, Fleet: request.Fleet, ExpiresAt: request.ExpiresAt, Source: "file"}, secret)
			return out.err
		},
	}
	flags := cmd.Flags()
	flags.StringVar((*string)(&request.Role), "role", "", "the key's `ROLE`: viewer, server, matchmaker, agent, moderator, deployer or admin")
	optionalFlag(flags, &lastsMS, "expires-in", "the key stops working after this `DURATION`, such as 720h (default: never)", parseMS)
	filterFlag(flags, &request.Env, "only-env", "confine the key to the environment `ENV`")
	filterFlag(flags, &request.Fleet, "only-fleet", "confine the key to the fleet `FLEET`")
	filterFlag(flags, &file, "in-file", "add the key's hash to this keys `FILE` of 'usher serve --keys-file', made if it is missing")
	_ = cmd.MarkFlagRequired("role")
	completeFlag(cmd, "role", choices("viewer", "server", "matchmaker", "agent", "moderator", "deployer", "admin"))
	completeFlag(cmd, "only-fleet", complete(fleetNames))
	return cmd
}

const unconfined = "(any)"

func listKeysCommand() *cobra.Command {
	return listVerb("List the keys of every environment that yours reaches", func(ctx context.Context, r *remote) error {
		keys, err := r.Keys(ctx)
		if err != nil {
			return err
		}
		r.json(api.KeyList{Keys: keys})
		t := r.table("ID", "NAME", "ROLE", "ENV", "FLEET", "SOURCE", "CREATED", "EXPIRES", "LAST USED")
		for _, key := range keys {
			t.row(key.ID, key.Name, key.Role, cmp.Or(key.Env, unconfined), cmp.Or(key.Fleet, unconfined), key.Source, key.CreatedAt, key.ExpiresAt, key.LastUsedAt)
		}
		t.flush()
		return nil
	})
}

func revokeKey(ctx context.Context, r *remote, id string) error {
	err := r.RevokeKey(ctx, id)
	if err == nil {
		r.result(receipt{Action: "key.revoke", Target: id}, "Revoked "+id)
	}
	return err
}
