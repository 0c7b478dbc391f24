package cli

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/client"
)

const (
	defaultListen = "127.0.0.1:8470"
	defaultURL    = "http://" + defaultListen
	urlUsage      = "the `URL` of a front end"
	keyUsage      = "the API `KEY`; prefer USHER_KEY, which other users cannot see"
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
	flags.String("key", "", keyUsage)
	flags.String("env", "dev", "the environment `ENV`")
	flags.Bool("json", false, "write JSON, one value on a line")
}

func outputOf(cmd *cobra.Command) *output {
	asJSON, _ := cmd.Flags().GetBool("json") // false for a command that has no such switch
	return &output{stdout: cmd.OutOrStdout(), stderr: cmd.ErrOrStderr(), asJSON: asJSON}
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

// withRemote makes the body of a client command.
func withRemote(do func(ctx context.Context, r *remote, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		r, err := connect(cmd)
		if err != nil {
			return err
		}
		err = do(cmd.Context(), r, args)
		return remoteError(cmp.Or(err, r.err))
	}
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
	r.result(outcome, fmt.Sprintf("%s (environment %s)", sentence, r.env))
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

// pageSize is what to ask for at a time, to [collect] so many.
func pageSize(most int) int { return min(cmp.Or(most, limits.Page), limits.Page) }
