package rooms

import (
	"context"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/registry/api"
)

const processesPerCall = 50

var processBeatsScript = store.NewScript("hosting/process_beats")

// processBeat tells the store that a hosted process has beaten, and asks which rooms it has yet to open.
type processBeat struct {
	process string
	opens   []api.Command
}

func (r *Registry) runProcessBeats(ctx context.Context, fleet Fleet, jobs []*processBeat) error {
	args := make([]any, len(jobs))
	for i, job := range jobs {
		args[i] = job.process
	}
	replies, err := r.store.RunBatch(ctx, processBeatsScript, fleet, args...)
	for i := range replies {
		for j, rooms := 0, replies.List(i); j < len(rooms); j++ {
			room := record.HostedRoom(rooms.List(j).String(0), rooms.List(j).String(1))
			jobs[i].opens = append(jobs[i].opens, api.Command{Room: room.Name, Session: room.Session, Do: api.DoOpen, Opening: &api.Opening{
				Capacity: room.Capacity, Attributes: room.Attributes, Private: room.Private, Config: room.Config,
			}})
		}
	}
	return err
}
