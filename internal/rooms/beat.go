package rooms

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// waitingRooms is about how many may wait for a fleet before a beat is refused.
	waitingRooms = 100_000
	maxWarnings  = 20
)

// Beat takes an instance's report of its rooms. A room that is refused is in
// the reply's Errors, and the others are taken.
func (r *Registry) Beat(ctx context.Context, fleet Fleet, beat api.Beat) (api.BeatReply, error) {
	body, err := json.MarshalWithOption(beat, json.DisableHTMLEscape())
	if err != nil {
		return api.BeatReply{}, limits.Field("result", err)
	}
	return r.BeatJSON(ctx, r.store.Caller, fleet, body)
}

// beatRun is one beat on its way through the two scripts.
type beatRun struct {
	beat       report.Beat
	touch      touchJob
	job        reportJob
	intervalMS int64
	notes      []note
}

var beatRuns = sync.Pool{New: func() any { return new(beatRun) }}

// BeatJSON is [Registry.Beat] for a beat as a game server wrote it. It decodes
// only the reports that have changed, and keeps no reference to body. Taking the caller spares a beat the cost of [Registry.As].
func (r *Registry) BeatJSON(ctx context.Context, caller store.Caller, fleet Fleet, body []byte) (api.BeatReply, error) {
	if err := fleet.Check(); err != nil {
		return api.BeatReply{}, err
	}
	run := beatRuns.Get().(*beatRun)
	beat := &run.beat
	beat.KeyID = caller.KeyID
	if err := beat.Split(body); err != nil {
		return api.BeatReply{}, err
	}
	if err := checkInstance(caller, beat.Instance()); err != nil {
		return api.BeatReply{}, err
	}
	if err := r.sendBeat(ctx, fleet, run); err != nil {
		return api.BeatReply{}, err
	}
	reply := run.reply()
	if record.IsProcessID(beat.Instance()) {
		job := &processBeat{process: beat.Instance()}
		if err := r.processBeats.Do(ctx, fleet, job, 1); err != nil {
			return api.BeatReply{}, err
		}
		reply.Commands = append(reply.Commands, job.opens...)
	}
	hits := beat.Len() - beat.Decoded() - len(beat.Refusals())
	if hits < beat.Len() || hits == 0 {
		reply.Warnings = append(reply.Warnings, beat.Warnings(maxWarnings)...)
	}
	r.store.Counters().CountBeat(hits, beat.Decoded())
	beat.Release()
	beatRuns.Put(run)
	return reply, nil
}

// checkInstance keeps a hosted process to its own key, and that key to its process. An admin can read any
// process's key, and so may speak for it.
func checkInstance(caller store.Caller, instance string) error {
	switch {
	case caller.Process != "" && caller.Process != instance:
		return api.ErrForbidden.Errorf("instance: this key is for %s, which USHER_INSTANCE holds", caller.Process)
	case caller.Process == "" && caller.KeyID != "" && !caller.SeesSecrets && record.IsProcessID(instance):
		return api.ErrForbidden.Errorf("instance: %s names a hosted process, which beats with the key in its USHER_KEY", instance)
	}
	return nil
}

// sendBeat takes a beat through the two scripts.
func (r *Registry) sendBeat(ctx context.Context, fleet Fleet, run *beatRun) error {
	groups, loose := run.beat.Groups()
	run.intervalMS, run.notes, run.touch.missed = 0, nil, run.touch.missed[:0]
	for i := range loose {
		run.touch.missed = append(run.touch.missed, miss{group: &loose[i]})
	}
	skips := len(groups) == 1 && run.beat.Len() == 1 && r.churn.skip()
	if skips {
		run.touch.missed, groups = append(run.touch.missed, miss{group: &groups[0]}), nil
	}
	if isWorthGuessing(groups) && len(loose) == 0 {
		group, key := &groups[0], guessKey(fleet, &groups[0])
		defer func() { r.guesses.remember(key, run.listOf(group)) }()
		if list, changed := r.guesses.changedFrom(key, group); changed {
			run.touch.missed, groups = append(run.touch.missed, miss{group, list, true}), nil
		}
	}
	for some := range slices.Chunk(groups, groupsPerTouch) {
		if err := r.touch(ctx, fleet, run, some); err != nil {
			return err
		}
	}
	if !skips {
		r.churn.saw(len(run.touch.missed) == run.beat.Len())
	}
	if err := r.sendReports(ctx, fleet, run, run.touch.missed); err != nil || run.intervalMS > 0 {
		return err
	}
	// A beat that had nothing for either script still makes one call, to learn the interval.
	return r.touch(ctx, fleet, run, nil)
}

// listOf returns the list that Redis has for a group of a beat that was sent, or "" if some room may be missing from it.
func (run *beatRun) listOf(group *report.Group) string {
	if len(run.notes)+len(run.beat.Refusals()) > 0 {
		return ""
	}
	return record.GroupList(group.Update)
}

// reply gives what was said of the reports, in their order.
func (run *beatRun) reply() api.BeatReply {
	reply := api.BeatReply{NextBeatMS: run.intervalMS, Commands: []api.Command{}, Errors: []api.RoomError{}, Warnings: []string{}}
	for _, refusal := range run.beat.Refusals() {
		run.notes = append(run.notes, note{position: refusal.Position, refusal: &api.RoomError{Room: refusal.Name, Code: api.ErrInvalidRequest, Message: refusal.Err.Error()}})
	}
	slices.SortStableFunc(run.notes, func(a, b note) int { return cmp.Compare(a.position, b.position) })
	for _, n := range run.notes {
		switch {
		case n.refusal != nil:
			reply.Errors = append(reply.Errors, *n.refusal)
		case n.warning == "":
			reply.Commands = append(reply.Commands, n.command)
		case len(reply.Warnings) < maxWarnings:
			reply.Warnings = append(reply.Warnings, n.warning)
		}
	}
	return reply
}
