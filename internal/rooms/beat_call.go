package rooms

import (
	"fmt"
	"time"

	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// An update weighs updateWeight, and one more for each room. A report in it adds reportWeight, and
// one more for each player and attribute. A call's weight keeps it to a few ms.
const (
	updateWeight = 4
	reportWeight = 24
)

var (
	beatScript = store.NewListScript("rooms/beat", store.Batched)
	beatLimits = store.BatchLimits{CallWeight: 125 * reportWeight, FleetWeight: 2 * reportWeight, WaitWeight: waitingRooms * reportWeight, Pace: 4 * time.Millisecond}
)

// What beat.lua says of the fleet.
const (
	fleetExists = 1 + iota
	fleetNeedsSweep
)

// beatJob carries a beat's updates to beat.lua, and its answer back.
type beatJob struct {
	updates []groupUpdate

	intervalMS int64
	// fleet is set in one job of a call.
	fleet int64
	notes []note
}

// groupUpdate is a group on its way to Redis.
type groupUpdate struct {
	report.Update
	// stored is the list that Redis is thought to have, and after a call the one that it has.
	stored string
	// again is set when Redis needs more reports, and attempts counts how often it has.
	again    bool
	attempts int
	// remembered is set if the front end has the group's list already.
	remembered bool
}

func (u *groupUpdate) weight() int {
	weight := updateWeight + u.Rooms()
	for i := range u.Reports {
		weight += reportWeight + u.Reports[i].Entries
	}
	return weight
}

// note is a refusal of one report, a warning about it, or else a command for its room.
type note struct {
	position int
	refusal  *api.RoomError
	warning  string
	command  api.Command
}

// beatArgs gives pointers, which go into an interface without an allocation.
func beatArgs(jobs []*beatJob) (args []any, isLight bool) {
	count, more := 0, 0
	for _, job := range jobs {
		count += len(job.updates)
		for i := range job.updates {
			if u := &job.updates[i]; u.Changed {
				more += 3 + len(u.Runs) + 5*len(u.Reports)
			}
		}
	}
	args, position := make([]any, 1+3*count, 1+3*count+more), 0
	args[0] = count
	for _, job := range jobs {
		for i := range job.updates {
			u := &job.updates[i]
			args[1+position], args[1+count+2*position], args[2+count+2*position] = &u.Group.ID, &u.Seq, &u.List
			if position++; !u.Changed {
				continue
			}
			args = append(args, position, len(u.Runs), len(u.Reports))
			for i := range u.Runs {
				args = append(args, &u.Runs[i])
			}
			for i := range u.Reports {
				p := &u.Reports[i]
				args = append(args, &p.Name, &p.Profile, &p.Counts, &p.Roster, &p.Details)
			}
		}
	}
	return args, more == 0
}

func readBeats(jobs []*beatJob, reply store.List) error {
	if err := reply.Scan(&jobs[0].intervalMS, &jobs[0].fleet); err != nil {
		return err
	}
	for _, job := range jobs {
		job.intervalMS = jobs[0].intervalMS
	}
	for i, before := 2, 0; i < len(reply); i++ {
		var fields store.List
		var update, position int64
		if err := reply[i:].Scan(&fields); err != nil {
			return err
		} else if err := fields.Scan(&update, &position); err != nil {
			return err
		}
		for int(update) > before+len(jobs[0].updates) {
			before, jobs = before+len(jobs[0].updates), jobs[1:]
		}
		if err := jobs[0].take(&jobs[0].updates[int(update)-before-1], int(position), fields[2:]); err != nil {
			return err
		}
	}
	return nil
}

// take reads what beat.lua says of the report at a position in an update, from 1, or with 0 of the update.
func (job *beatJob) take(update *groupUpdate, position int, said store.List) (err error) {
	var word, first, second string
	if position == 0 {
		update.again = said.Word() == "again"
		return said.Scan(&word, &update.stored)
	}
	p := &update.Reports[position-1]
	n := note{position: p.Position}
	switch said.Word() {
	case "warning":
		err = said.Scan(&word, &first)
		n.warning = fmt.Sprintf("rooms[%d]: %s", p.Position, first)
	case "error":
		err = said.Scan(&word, &first, &second)
		n.refusal = &api.RoomError{Room: p.Name, Code: api.Code(first), Message: fmt.Sprintf("rooms[%d]: %s", p.Position, second)}
	default:
		n.command, err = readCommand(p.Name, p.Session, said)
	}
	job.notes = append(job.notes, n)
	return err
}
