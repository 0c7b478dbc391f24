package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/registry/client"
)

const (
	defaultListen = "127.0.0.1:8470"
	defaultURL    = "http://" + defaultListen
	urlUsage      = "the `URL` of a front end"
)

// remote is what a client command works with: the API, and where to write.
type remote struct {
	*client.Client
	*output
	env string
}

// remoteFlags gives a command and those under it the flags that [connect] reads.
func remoteFlags(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.String("url", defaultURL, urlUsage)
	flags.String("key", "", "the API `KEY`; prefer USHER_KEY, which other users cannot see")
	flags.String("env", "dev", "the environment `ENV`")
	flags.Bool("json", false, "write JSON, one value on a line")
}

func outputOf(cmd *cobra.Command) *output {
	asJSON, _ := cmd.Flags().GetBool("json") // remoteFlags defines it
	return &output{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), json: asJSON}
}

// needsNoKey is the annotation of a command whose route is open to all.
const needsNoKey = "needs-no-key"

func connect(cmd *cobra.Command) (*remote, error) {
	value := func(name string) string { return cmd.Flag(name).Value.String() }
	options := client.Options{URL: value("url"), Key: value("key"), Env: value("env")}
	if options.Key == "" && cmd.Annotations[needsNoKey] == "" {
		return nil, usagef("give an API key in USHER_KEY or --key")
	}
	c, err := client.New(options)
	if err != nil {
		return nil, usagef("%v", err)
	}
	return &remote{c, outputOf(cmd), options.Env}, nil
}

type runFunc = func(*cobra.Command, []string) error

// withRemote makes the body of a client command.
func withRemote(do func(ctx context.Context, r *remote, args []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		r, err := connect(cmd)
		if err != nil {
			return err
		}
		err = do(cmd.Context(), r, args)
		return remoteError(cmp.Or(err, r.err))
	}
}

// withRoom is [withRemote] for a command whose first argument is a room.
func withRoom(do func(ctx context.Context, r *remote, id roomID, rest []string) error) runFunc {
	return withRemote(func(ctx context.Context, r *remote, args []string) error {
		id, err := parseRoomID(args[0])
		if err != nil {
			return err
		}
		return do(ctx, r, id, args[1:])
	})
}

// receipt is the JSON of an action that the API answers with no body.
type receipt struct {
	Action string `json:"action"`
	Env    string `json:"env,omitempty"`
	Target string `json:"target"`
	// Rooms is how many a drain matches, and Undone whether an undo found a drain.
	Rooms  *int  `json:"rooms,omitempty"`
	Undone *bool `json:"undone,omitempty"`
}

// done confirms an action. It names the environment, which a variable may have chosen.
func (r *remote) done(action, target, sentence string) {
	r.doneWith(receipt{Action: action, Target: target}, sentence)
}

func (r *remote) doneWith(outcome receipt, sentence string) {
	outcome.Env = r.env
	r.result(outcome, func() { r.line(fmt.Sprintf("%s (environment %s)", sentence, r.env)) })
}

// group makes a command that has verbs, and lists when it is given none.
func group(name, short string, list func() *cobra.Command, verbs ...*cobra.Command) *cobra.Command {
	cmd := list()
	cmd.Use, cmd.Short = name+strings.TrimPrefix(cmd.Use, "list"), short
	remoteFlags(cmd)
	cmd.AddCommand(append(verbs, list())...)
	return cmd
}

// collect returns the first items of a paged list: all of them when most is 0.
func collect[T any](items iter.Seq2[T, error], most int) ([]T, error) {
	list := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if list = append(list, item); len(list) == most {
			break
		}
	}
	return list, nil
}
