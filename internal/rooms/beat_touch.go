package rooms

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/rooms/report"
	"github.com/usher-rooms/usher/internal/store"
)

// A group weighs groupWeight, and one more for each room. A call's weight keeps it to about a ms.
const (
	groupWeight        = 4
	touchWeightPerCall = 500 * (groupWeight + 1)
	touchWeightWaiting = waitingRooms * (groupWeight + 1)
	groupsPerTouch     = 64
)

var touchScript = store.NewListScript("rooms/touch", store.Batched)

// touchJob moves the clock of the groups in which nothing has changed, and adds the others to missed.
type touchJob struct {
	groups []report.Group

	intervalMS int64
	missed     []miss
}

// miss is a group that needs beat.lua, with the list that Redis should have for it, or "".
type miss struct {
	group   *report.Group
	seen    string
	guessed bool
}

func (r *Registry) touch(ctx context.Context, fleet Fleet, run *beatRun, groups []report.Group) error {
	weight := 0
	for i := range groups {
		weight += groupWeight + groups[i].Len()
	}
	run.touch.groups = groups
	if err := r.touches.Do(ctx, fleet, &run.touch, max(1, weight)); err != nil {
		return err
	}
	run.intervalMS = run.touch.intervalMS
	return nil
}

func (r *Registry) runTouches(ctx context.Context, fleet Fleet, jobs []*touchJob) error {
	count := 0
	for _, job := range jobs {
		count += len(job.groups)
	}
	args, at := make([]any, 2*count), 0
	for _, job := range jobs {
		for i := range job.groups {
			// A pointer goes into an interface without an allocation, and a string does not.
			args[at], args[count+at] = &job.groups[i].ID, &job.groups[i].Update
			at++
		}
	}
	reply, err := touchScript.Run(ctx, r.store, fleet, args...)
	var intervalMS int64
	if err != nil {
		return err
	} else if err := reply.Scan(&intervalMS); err != nil {
		return err
	}
	for _, job := range jobs {
		job.intervalMS = intervalMS
	}
	for i, start := 1, 0; i < len(reply); i += 2 {
		var position int64
		var stored string
		if err := reply[i:].Scan(&position, &stored); err != nil {
			return err
		}
		for int(position) >= start+len(jobs[0].groups) {
			start, jobs = start+len(jobs[0].groups), jobs[1:]
		}
		jobs[0].missed = append(jobs[0].missed, miss{group: &jobs[0].groups[int(position)-start], seen: record.GroupList(stored)})
	}
	if len(reply)/2 < count {
		r.store.Relist(ctx, fleet)
	}
	return nil
}
