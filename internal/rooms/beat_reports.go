package rooms

import (
	"context"
	"fmt"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// A report weighs reportWeight, and one more for each player and each attribute's index entry. A call's
// weight keeps it to a few ms.
const (
	reportWeight        = 24
	reportWeightPerCall = 125 * reportWeight
	reportWeightWaiting = waitingRooms * reportWeight
)

var beatScript = store.NewListScript("rooms/beat", store.Batched)

// reportJob carries decoded reports to beat.lua, and its notes back.
type reportJob struct {
	changes []report.Change

	intervalMS int64
	notes      []note
	// again has the groups that had another list than was expected, each with the one that it has.
	again []miss
}

// note is a refusal of one report, a warning about it, or else a command for its room.
type note struct {
	position int
	refusal  *api.RoomError
	warning  string
	command  api.Command
}

// sendReports decodes the reports that have changed, and sends them in order.
func (r *Registry) sendReports(ctx context.Context, fleet Fleet, run *beatRun, missed []miss) error {
	for job := &run.job; len(missed) > 0; {
		*job = reportJob{changes: job.changes[:0]}
		weight, guessed := 0, missed[0].guessed
		for ; len(missed) > 0 && weight < reportWeightPerCall; missed = missed[1:] {
			if change := run.beat.Change(missed[0].group, missed[0].seen); !change.IsEmpty() {
				job.changes, weight = append(job.changes, change), weight+weightOf(change)
			}
		}
		if weight == 0 {
			continue
		}
		if err := r.reports.Do(ctx, fleet, job, weight); err != nil {
			return err
		}
		clear(job.changes)
		// A group that has changed since Redis showed it could do so for ever, so it is sent whole.
		for i := range job.again {
			if !guessed {
				job.again[i].seen = ""
			}
		}
		run.intervalMS, run.notes, missed = job.intervalMS, append(run.notes, job.notes...), append(missed, job.again...)
	}
	return nil
}

func weightOf(change report.Change) int {
	weight := reportWeight * max(1, len(change.Reports))
	for i := range change.Reports {
		weight += change.Reports[i].Entries
	}
	return weight
}

// reportArgs returns the arguments of beat.lua. They are pointers, which go into an interface without an allocation.
func reportArgs(jobs []*reportJob) []any {
	groups, reports := 0, 0
	for _, job := range jobs {
		for i := range job.changes {
			groups, reports = groups+1, reports+len(job.changes[i].Reports)
		}
	}
	args := make([]any, 2+groups+reports, 2+4*groups+5*reports)
	args[0], args[1] = groups, reports
	id, name := 2, 2+groups
	for _, job := range jobs {
		for i := range job.changes {
			change := &job.changes[i]
			args[id], id = &change.Group.ID, id+1
			args = append(args, &change.Update, &change.Seen, len(change.Reports))
			for i := range change.Reports {
				p := &change.Reports[i]
				args[name], name = &p.Name, name+1
				args = append(args, &p.Profile, &p.Counts, &p.Roster, &p.Details)
			}
		}
	}
	return args
}

func (r *Registry) runReports(ctx context.Context, fleet Fleet, jobs []*reportJob) error {
	reply, err := beatScript.Run(ctx, r.store, fleet, reportArgs(jobs)...)
	var intervalMS, exists int64
	if err != nil {
		return err
	} else if err := reply.Scan(&intervalMS, &exists); err != nil {
		return err
	}
	for _, job := range jobs {
		job.intervalMS = intervalMS
	}
	start := 0
	for i := 2; i < len(reply); i++ {
		var fields store.List
		var change, position int64
		if err := reply[i:].Scan(&fields); err != nil {
			return err
		} else if err := fields.Scan(&change, &position); err != nil {
			return err
		}
		for int(change) >= start+len(jobs[0].changes) {
			start, jobs = start+len(jobs[0].changes), jobs[1:]
		}
		if err := jobs[0].take(&jobs[0].changes[int(change)-start], int(position), fields[2:]); err != nil {
			return err
		}
	}
	if exists > 0 {
		r.store.Relist(ctx, fleet)
		r.reaper.HasRooms(fleet)
	}
	return nil
}

// take reads what beat.lua says of a change, or of the report at a position in it.
func (job *reportJob) take(change *report.Change, position int, said store.List) (err error) {
	var word, first, second string
	if said.Word() == "again" {
		err = said.Scan(&word, &first)
		job.again = append(job.again, miss{group: change.Group, seen: record.GroupList(first)})
		return err
	}
	p := &change.Reports[position]
	n := note{position: p.Position, command: api.Command{Room: p.Name, Session: p.Session, Do: api.Action(said.Word())}}
	switch n.command.Do {
	case "warning":
		err = said.Scan(&word, &first)
		n.warning = fmt.Sprintf("rooms[%d]: %s", p.Position, first)
	case "error":
		err = said.Scan(&word, &first, &second)
		n.refusal = &api.RoomError{Room: p.Name, Code: api.Code(first), Message: fmt.Sprintf("rooms[%d]: %s", p.Position, second)}
	case api.DoClose:
		err = said.Scan(&word, &n.command.Reason)
	case api.DoKick:
		err = said.Scan(&word, &n.command.Player)
	case api.DoDrain:
		var closesIn int64
		err = said.Scan(&word, &first)
		if n.command.Drain = (&api.Drain{Cause: api.DrainCause(first)}); len(said) > 2 {
			err, n.command.ClosesInMS = said[2:].Scan(&closesIn), &closesIn
		}
	}
	job.notes = append(job.notes, n)
	return err
}
