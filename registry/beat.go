package registry

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/record"
	"github.com/usher-rooms/usher/internal/report"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

// What one script call takes, chosen to keep it to a few ms, and how many rooms
// may wait for a fleet before a beat is refused.
const (
	touchesPerCall      = 500
	reportWeightPerCall = 125 * reportWeight
	waitingRooms        = 100_000

	// A report weighs this much, and one more for each player and each attribute's index entry.
	reportWeight = 24
	maxWarnings  = 20
)

var (
	touchScript = store.NewScript("touch")
	beatScript  = store.NewScript("beat")
)

// Beat takes an instance's report of its rooms. A room that is refused is in
// the reply's Errors, and the others are taken.
func (r *Registry) Beat(ctx context.Context, fleet Fleet, beat api.Beat) (api.BeatReply, error) {
	body, err := json.MarshalWithOption(beat, json.DisableHTMLEscape())
	if err != nil {
		return api.BeatReply{}, limits.Field("result", err)
	}
	return r.BeatJSON(ctx, fleet, body)
}

// beatRun is one beat on its way through the two scripts.
type beatRun struct {
	beat   report.Beat
	touch  touchJob
	missed []int
	reply  api.BeatReply
}

var beatRuns = sync.Pool{New: func() any { return new(beatRun) }}

// BeatJSON is [Registry.Beat] for a beat as a game server wrote it. It decodes
// only the reports that have changed, and keeps no reference to body.
func (r *Registry) BeatJSON(ctx context.Context, fleet Fleet, body []byte) (api.BeatReply, error) {
	target, err := fleet.check()
	if err != nil {
		return api.BeatReply{}, err
	}
	run := beatRuns.Get().(*beatRun)
	if err := run.beat.Split(body); err != nil {
		return api.BeatReply{}, err
	}
	hosted := record.IsProcessID(run.beat.Instance())
	if own := store.CallerOf(ctx).Process; own != "" && own != run.beat.Instance() {
		return api.BeatReply{}, api.ErrForbidden.Errorf("instance: this key is for %s, which USHER_INSTANCE holds", own)
	}
	run.reply = api.BeatReply{Commands: []api.Command{}, Errors: []api.RoomError{}, Warnings: []string{}}
	decoded, err := r.sendBeat(ctx, target, run)
	if err != nil {
		return api.BeatReply{}, err
	}
	reply := run.reply
	if hosted {
		job := &hearing{process: run.beat.Instance()}
		if err := r.hearings.Do(ctx, target, job, 1); err != nil {
			return api.BeatReply{}, err
		}
		reply.Commands = append(reply.Commands, job.opens...)
	}
	if decoded {
		reply.Warnings = append(reply.Warnings, run.beat.Warnings(maxWarnings)...)
	}
	run.beat.Release()
	beatRuns.Put(run)
	r.store.Tally().Beats.Add(1)
	return reply, nil
}

// sendBeat takes a beat through the two scripts, and reports whether any of it was new or changed.
func (r *Registry) sendBeat(ctx context.Context, fleet store.Fleet, run *beatRun) (decoded bool, err error) {
	count := run.beat.Len()
	if count == 1 && r.churn.skip() {
		run.missed = append(run.missed[:0], 0)
		if err := r.sendReports(ctx, fleet, run); err != nil || run.reply.NextBeatMS > 0 {
			return true, err
		}
		count = 0 // the report was refused before any script saw it
	}
	// A beat with no rooms still makes one call, to learn the interval.
	for from := 0; from == 0 || from < count; from += touchesPerCall {
		to := min(from+touchesPerCall, count)
		run.touch = touchJob{digests: run.beat.Digests(from, to), count: to - from, seq: run.beat.Seq, first: from, missed: run.missed[:0]}
		if err := r.touches.Do(ctx, fleet, &run.touch, max(1, to-from)); err != nil {
			return false, err
		}
		run.reply.NextBeatMS, run.missed = run.touch.intervalMS, run.beat.WithRepeats(run.touch.missed, to)
		r.churn.saw(len(run.missed) == to-from)
		decoded = decoded || len(run.missed) > 0 || count == 0
		if err := r.sendReports(ctx, fleet, run); err != nil {
			return false, err
		}
	}
	return decoded, nil
}

// touchJob asks which of some rooms have changed, and moves the clock of the rest.
type touchJob struct {
	digests []byte
	seq     string
	// The rooms are count reports of their beat, from the position first.
	first, count int

	intervalMS int64
	missed     []int
}

// touchArgs returns the arguments of touch.lua, and the number of digests.
func touchArgs(jobs []*touchJob) (args []any, count int) {
	digests, numbered, run := make([]byte, 0, touchesPerCall*record.DigestSize), false, 0
	args = make([]any, 1, 3)
	for i, job := range jobs {
		digests, numbered = append(digests, job.digests...), numbered || job.seq != ""
		if run += job.count; i+1 == len(jobs) || jobs[i+1].seq != job.seq {
			args, count, run = append(args, run, &job.seq), count+run, 0
		}
	}
	// A report that comes twice must not move its room's seq back, so the second is made to miss.
	if numbered && len(jobs) > 1 {
		seen := make(map[[record.DigestSize]byte]struct{}, count)
		for digest := range slices.Chunk(digests, record.DigestSize) {
			before := len(seen)
			if seen[[record.DigestSize]byte(digest)] = (struct{}{}); len(seen) == before {
				clear(digest)
			}
		}
	}
	args[0] = digests
	return args, count
}

func (r *Registry) runTouches(ctx context.Context, fleet store.Fleet, jobs []*touchJob) error {
	args, count := touchArgs(jobs)
	reply, err := r.store.Run(ctx, touchScript, fleet, args...)
	if err != nil {
		return err
	}
	next, start := 1, 0
	for _, job := range jobs {
		job.intervalMS = reply.Int(0)
		for ; next < len(reply) && int(reply.Int(next)) < start+job.count; next++ {
			job.missed = append(job.missed, job.first+int(reply.Int(next))-start)
		}
		start += job.count
	}
	if hits := count - (len(reply) - 1); hits > 0 {
		r.store.Tally().DigestHits.Add(uint64(hits))
		r.store.Relist(ctx, fleet)
	}
	return nil
}

// reportJob carries decoded reports to beat.lua, and its notes back.
type reportJob struct {
	reports []report.Report
	weight  int

	intervalMS int64
	notes      []note
}

// note is what beat.lua says of one report, less its position.
type note struct {
	report *report.Report
	fields store.Reply
}

// sendReports decodes the reports that the short cut missed, and sends them in order.
func (r *Registry) sendReports(ctx context.Context, fleet store.Fleet, run *beatRun) error {
	for missed := run.missed; len(missed) > 0; {
		job := &reportJob{reports: make([]report.Report, 0, min(len(missed), reportWeightPerCall/reportWeight))}
		for ; len(missed) > 0 && job.weight < reportWeightPerCall; missed = missed[1:] {
			decoded, err := run.beat.Decode(missed[0])
			if err != nil {
				run.refuse(decoded.Name, api.ErrInvalidRequest, err.Error())
				continue
			}
			job.reports, job.weight = append(job.reports, decoded), job.weight+reportWeight+decoded.Entries
		}
		if len(job.reports) == 0 {
			continue
		}
		if err := r.reports.Do(ctx, fleet, job, job.weight); err != nil {
			return err
		}
		run.reply.NextBeatMS = job.intervalMS
		for _, n := range job.notes {
			run.take(n)
		}
	}
	return nil
}

func (r *Registry) runReports(ctx context.Context, fleet store.Fleet, jobs []*reportJob) error {
	count := 0
	for _, job := range jobs {
		count += len(job.reports)
	}
	args := make([]any, 0, 8*count)
	for _, job := range jobs {
		for i := range job.reports {
			p := &job.reports[i]
			// A pointer goes into an interface without an allocation, and a string does not.
			args = append(args, &p.Name, &p.Digest, &p.Seq, &p.Profile, &p.Count, &p.Listed, &p.Roster, &p.Details)
		}
	}
	reply, err := r.store.Run(ctx, beatScript, fleet, args...)
	if err != nil {
		return err
	}
	r.store.Tally().Decoded.Add(uint64(count))
	next, start := 2, 0
	for _, job := range jobs {
		job.intervalMS = reply.Int(0)
		for ; next < len(reply) && int(reply.List(next).Int(0)) < start+len(job.reports); next++ {
			fields := reply.List(next)
			job.notes = append(job.notes, note{&job.reports[int(fields.Int(0))-start], fields[1:]})
		}
		start += len(job.reports)
	}
	if reply.Int(1) > 0 {
		r.store.Relist(ctx, fleet)
		r.reaper.HasRooms(fleet)
	}
	return nil
}

func (run *beatRun) refuse(room string, code api.Code, message string) {
	run.reply.Errors = append(run.reply.Errors, api.RoomError{Room: room, Code: code, Message: message})
}

func (run *beatRun) take(n note) {
	if n.fields.String(0) == "error" {
		run.refuse(n.report.Name, api.Code(n.fields.String(1)), fmt.Sprintf("rooms[%d]: %s", n.report.Position, n.fields.String(2)))
		return
	}
	command := api.Command{Room: n.report.Name, Session: n.report.Session, Do: api.Action(n.fields.String(0))}
	switch command.Do {
	case api.DoClose:
		command.Reason = n.fields.String(1)
	case api.DoKick:
		command.Player = n.fields.String(1)
	case api.DoDrain:
		command.Drain = &api.Drain{Cause: api.DrainCause(n.fields.String(1))}
		if n.fields.String(2) != "" {
			command.ClosesInMS = new(n.fields.Int(2))
		}
	}
	run.reply.Commands = append(run.reply.Commands, command)
}
