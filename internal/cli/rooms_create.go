package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// createdRoom is the JSON of a new room, with its address if that was waited for.
type createdRoom struct {
	api.Room
	Connection *api.Connection `json:"connection,omitempty"`
}

func createRoomCommand() *cobra.Command {
	var wanted api.RoomRequest
	var config string
	var noWait bool
	var patience time.Duration
	cmd := verb("create FLEET[/NAME] --region REGION", "Make a hosted room, and print its address", fleetNames, func(ctx context.Context, r *remote, arg string) (err error) {
		fleet, name, named := strings.Cut(arg, "/")
		if fleet == "" || named && name == "" {
			return usagef("%s is not FLEET or FLEET/NAME", limits.Quote(arg))
		}
		wanted.Name = name
		if wanted.Config, err = readRoomConfig(config); err != nil {
			return usagef("--config: %v", err)
		}
		room, err := r.CreateRoom(ctx, fleet, wanted)
		if err != nil {
			return err
		}
		id := roomID{fleet, room.Name}
		r.notef("Created %s (environment %s)", id, r.env)
		if noWait {
			r.result(createdRoom{Room: room}, id.String())
			return nil
		}
		connection, err := awaitRoom(ctx, r, id, patience)
		if err != nil {
			return err
		}
		// The room stands even if it can no longer be read.
		if started, err := r.Room(ctx, id.fleet, id.name); err == nil {
			room = started
		}
		r.result(createdRoom{room, &connection}, describeConnection(connection)...)
		return nil
	})
	cmd.Long = "Make a hosted room, wait until it has started, and print its address. A name that is left out is made up."
	flags := cmd.Flags()
	filterFlag(flags, &wanted.Region, "region", "the `REGION` to run in")
	filterFlag(flags, &config, "config", "give the game server this `JSON`, or with @FILE that of a file")
	optionalFlag(flags, &wanted.Capacity, "capacity", "the room has `N` seats (default: the deployment's)", func(text string) (int, error) {
		n, err := parseCount(text)
		return n, cmp.Or(err, limits.CheckRange(int64(n), 0, limits.Capacity))
	})
	teamFlags(flags, &wanted.Teams)
	wanted.Attributes = pairsFlag(flags, "attr", "give the room the attribute `KEY=VALUE`; may be repeated")
	flags.BoolVar(&wanted.Private, "private", false, "offer the room only to those who know its name")
	positiveFlag(flags, &wanted.Version, "version", "hold the room to the deployment `VERSION` (default: the current one)")
	flags.BoolVar(&noWait, "no-wait", false, "print the room's id at once, in place of its address")
	patienceFlag(flags, &patience)
	scopeVariables(flags, "create")
	_ = cmd.MarkFlagRequired("region")
	completeFlag(cmd, "region", complete(regionNames))
	return cmd
}

// readRoomConfig takes JSON, or @ and the name of a file that holds it.
func readRoomConfig(text string) (json.RawMessage, error) {
	if text == "" {
		return nil, nil
	}
	written := io.Reader(strings.NewReader(text))
	if path, ok := strings.CutPrefix(text, "@"); ok {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		written = file
	}
	// Indents are not sent, so a file may be longer than the config's limit.
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(written, unicode.BOMOverride(transform.Nop)), limits.Body+1))
	if err != nil {
		return nil, err
	}
	var config bytes.Buffer
	if len(data) <= limits.Body {
		if err := json.Compact(&config, data); err != nil {
			return nil, fmt.Errorf("it is not JSON (%w); give JSON, or @FILE for a file", err)
		}
	}
	if len(data) > limits.Body || config.Len() > limits.Config {
		return nil, fmt.Errorf("it is longer than the limit of %d KiB", limits.Config>>10)
	}
	return config.Bytes(), nil
}
