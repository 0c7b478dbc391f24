package agones

import (
	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// No manifest declares counters and lists here, so each is there when it is first named, with Agones's default capacity.
const defaultCapacity, mostNames = 1000, 1000

// Counter counts from 0 to its capacity.
type Counter struct{ Count, Capacity int64 }

// checkName is for the counter or list that is about to be stored.
func checkName[T any](name string, stored map[string]T) error {
	if err := limits.CheckID(name); err != nil {
		return refuse(connect.CodeInvalidArgument, "name: %v", err)
	}
	if _, known := stored[name]; !known && len(stored) >= mostNames {
		return refuse(connect.CodeOutOfRange, "there are %d names already", mostNames)
	}
	return nil
}

func (s *Server) getCounter(in *pb.Name) (*pb.Counter, error) {
	counter, known := s.state.Counters[in.Name]
	if !known {
		counter.Capacity = defaultCapacity
	}
	return &pb.Counter{Name: in.Name, Count: counter.Count, Capacity: counter.Capacity}, checkName(in.Name, s.state.Counters)
}

func (s *Server) updateCounter(in *pb.CounterUpdate) (*pb.Counter, error) {
	change := in.GetChange()
	counter, err := s.getCounter(&pb.Name{Name: change.GetName()})
	if err != nil {
		return nil, err
	}
	if change.Capacity != nil {
		if counter.Capacity = change.Capacity.Value; counter.Capacity < 0 {
			return nil, refuse(connect.CodeOutOfRange, "out of range: the capacity %d is below 0", counter.Capacity)
		}
		counter.Count = min(counter.Count, counter.Capacity)
	}
	if change.Count != nil {
		counter.Count = change.Count.Value
	}
	// A sum that overflows is below 0.
	if from := counter.Count; from < 0 || from+change.CountDiff < 0 || from+change.CountDiff > counter.Capacity {
		return nil, refuse(connect.CodeOutOfRange, "out of range: the count of %s would be %d, and must be from 0 to %d", limits.Quote(counter.Name), from+change.CountDiff, counter.Capacity)
	}
	counter.Count += change.CountDiff
	s.state.Counters[counter.Name] = Counter{counter.Count, counter.Capacity}
	return counter, nil
}
