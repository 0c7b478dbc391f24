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

// beatRun is one beat on its way to Redis.
type beatRun struct {
	beat    report.Beat
	waiting []groupUpdate
	job     beatJob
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

// sendBeat sends each group with the reports that differ from what Redis is thought to have, until Redis has taken it.
func (r *Registry) sendBeat(ctx context.Context, fleet Fleet, run *beatRun) error {
	groups, job := run.beat.Groups(), &run.job
	run.waiting, job.intervalMS, job.notes = run.waiting[:0], 0, nil
	for i := range groups {
		stored, known, recent := r.lists.get(listKey(fleet, groups[i].ID))
		if !known {
			stored = groups[i].List
		}
		run.waiting = append(run.waiting, groupUpdate{Update: report.Update{Group: &groups[i]}, stored: stored, remembered: recent})
	}
	// A beat that has nothing to send still makes one call, to learn the interval.
	for next := 0; next < len(run.waiting) || job.intervalMS == 0; {
		weight := 1
		for job.updates, job.fleet = job.updates[:0], 0; next < len(run.waiting) && weight < beatLimits.CallWeight; next++ {
			u := run.waiting[next]
			if u.Update = run.beat.Update(u.Group, u.stored); !u.IsEmpty() {
				u.stored = u.List
				job.updates, weight = append(job.updates, u), weight+u.weight()
			}
		}
		if err := r.beats.Do(ctx, fleet, job, weight); err != nil {
			return err
		}
		r.settle(ctx, fleet, run)
	}
	return nil
}

// settle acts on the answer to a call.
func (r *Registry) settle(ctx context.Context, fleet Fleet, run *beatRun) {
	for i := range run.job.updates {
		switch u := &run.job.updates[i]; {
		case u.again && u.attempts > 0:
			// A group that has changed since Redis showed it could do so for ever, so it is sent whole.
			run.waiting = append(run.waiting, groupUpdate{Update: u.Update})
		case u.again:
			run.waiting = append(run.waiting, groupUpdate{Update: u.Update, stored: u.stored, attempts: 1})
		case u.Group.ID != "" && (u.Changed || !u.remembered):
			r.lists.put(listKey(fleet, u.Group.ID), u.stored)
		}
	}
	clear(run.job.updates)
	if run.job.fleet == fleetNeedsSweep {
		r.reaper.Wake(fleet)
	}
	if run.job.fleet >= fleetExists {
		r.store.Relist(ctx, fleet)
	}
}

// reply gives what was said of the reports, in their order.
func (run *beatRun) reply() api.BeatReply {
	reply := api.BeatReply{NextBeatMS: run.job.intervalMS, Commands: []api.Command{}, Errors: []api.RoomError{}, Warnings: []string{}}
	notes := run.job.notes
	for _, refusal := range run.beat.Refusals() {
		notes = append(notes, note{position: refusal.Position, refusal: &api.RoomError{Room: refusal.Name, Code: api.ErrInvalidRequest, Message: refusal.Err.Error()}})
	}
	slices.SortStableFunc(notes, func(a, b note) int { return cmp.Compare(a.position, b.position) })
	for _, n := range notes {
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
