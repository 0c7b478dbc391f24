package rooms

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const processesPerCall = 50

var processBeats = store.NewScript[struct{ Opens map[string][]record.Hosted }]("hosting/process_beats")

// processBeat tells the store that a hosted process has beaten, and asks which rooms it has yet to open.
type processBeat struct {
	process string
	opens   []api.Command
}

func (r *Registry) runProcessBeats(ctx context.Context, fleet Fleet, jobs []*processBeat) error {
	processes := make([]string, len(jobs))
	for i, job := range jobs {
		processes[i] = job.process
	}
	reply, err := processBeats.Run(ctx, r.store, fleet, store.Request{"processes": processes})
	for _, job := range jobs {
		for _, open := range reply.Opens[job.process] {
			room := open.Shown()
			job.opens = append(job.opens, api.Command{Room: room.Name, Session: room.Session, Do: api.DoOpen, Opening: &api.Opening{
				Capacity: room.Capacity, Attributes: room.Attributes, Private: room.Private, Config: room.Config, Teams: room.Teams,
			}})
		}
	}
	return err
}
