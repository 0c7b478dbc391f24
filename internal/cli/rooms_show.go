package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/registry/api"
)

// shownRoom is the JSON of a room, with its placements if it is hosted.
type shownRoom struct {
	api.Room
	Placements []api.RoomPlacement `json:"placements,omitempty"`
}

func showRoom(ctx context.Context, r *remote, id roomID) error {
	room, err := r.Room(ctx, id.fleet, id.name)
	var placements []api.RoomPlacement
	if err == nil && room.Hosting != api.HostingExternal {
		placements, err = r.RoomPlacements(ctx, id.fleet, id.name)
	}
	if err != nil {
		return err
	}
	r.json(shownRoom{room, placements})
	printRoom(r.output, room)
	if len(placements) > 0 {
		r.lines("")
		t := r.table("PROCESS", "SESSION", "PLACED", "LEFT")
		for _, p := range placements {
			t.row(id.fleet+"/"+p.Process, p.Session, p.PlacedAt, p.LeftAt)
		}
		t.flush()
	}
	if !r.asJSON {
		warnIfDeaf(r.output, room)
	}
	return nil
}

func printRoom(out *output, room api.Room) {
	t := out.table()
	t.row("Room", room.ID)
	t.row("Region", room.Region)
	t.row("Instance", room.Instance)
	t.row("Session", room.Session)
	t.row("Hosting", room.Hosting)
	t.row("Status", room.Status)
	if room.Waiting != "" {
		t.row("Waiting", room.Waiting)
	}
	if room.Status == api.StatusDestroyed {
		t.row("End reason", describeEnd(room.EndReason, room.Error))
	}
	if room.Version != nil {
		t.row("Version", room.Version)
	}
	t.row("Created", room.CreatedAt)
	t.row("Heartbeat", fmt.Sprintf("%s, %s ago", room.Heartbeat, formatMS(room.BeatAgeMS)))
	t.row("Placement", room.Placement)
	if room.Drain != nil {
		t.row("Drain", string(room.Drain.Cause)+describeDeadline(room.Drain.ClosesInMS))
	}
	t.row("Seats", fmt.Sprintf("%d of %d taken, %d held, %d free", room.Players, room.Capacity, room.Held, room.Free))
	printTeams(t, room.Teams)
	t.row("State", room.StudioState)
	t.row("Connect", describeConnect(room.Connect))
	for _, key := range slices.Sorted(maps.Keys(room.Attributes)) {
		t.row("Attribute", key+"="+room.Attributes[key])
	}
	if room.Config != nil {
		t.row("Config", describeConfig(room.Config))
	}
	t.row("Notes", roomNotes(room))
	t.flush()

	if len(room.Roster) > 0 {
		out.lines("")
		columns := []string{"PLAYER", "SEAT", "TEAM"}[:2+min(1, len(room.Teams))]
		t = out.table(columns...)
		for _, entry := range room.Roster {
			t.row([]any{entry.Player, entry.Seat, entry.Team}[:len(columns)]...)
		}
		t.flush()
	}
}

func describeEnd(reason, cause string) string {
	if cause == "" {
		return reason
	}
	return reason + ": " + cause
}

// describeConfig puts a config on one line.
func describeConfig(config json.RawMessage) string {
	var line bytes.Buffer
	_ = json.Compact(&line, config) // it was read as JSON
	return line.String()
}

func describeConnect(c api.Connect) string {
	address := c.Host
	if c.Port != 0 {
		address = net.JoinHostPort(c.Host, strconv.Itoa(c.Port))
	}
	return strings.Join(slices.DeleteFunc([]string{c.Transport, address, c.String, string(c.Extra)}, func(s string) bool { return s == "" }), " ")
}

func warnIfDeaf(out *output, room api.Room) {
	if isDeaf(room) {
		out.notef("%s takes no commands: a removed player gets no new seat, but nothing can disconnect them, and the server is not told of a drain.", room.ID)
	}
}
