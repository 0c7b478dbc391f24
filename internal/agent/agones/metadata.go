package agones

import (
	"cmp"
	"maps"

	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

const (
	// resultAnnotation goes out as the room's result.
	resultAnnotation = "result"
	// mostAnnotationBytes is what Kubernetes allows an object.
	mostAnnotationBytes = 256 << 10
)

// setLabel refuses what would have usher refuse the room.
func (s *Server) setLabel(in *pb.Pair) (*pb.Empty, error) {
	labels := maps.Clone(s.state.Labels)
	labels[in.Key] = in.Value
	if err := cmp.Or(limits.CheckID(in.Key), limits.CheckText(in.Value), record.CheckAttributes(record.Attributes(labels))); err != nil {
		return nil, refuse(connect.CodeInvalidArgument, "label %s: %v", limits.Quote(in.Key), err)
	}
	s.state.Labels = labels
	// The value that the room came with is outdated now.
	if room := s.state.Room; room != nil {
		room.Attributes = maps.Clone(room.Attributes)
		delete(room.Attributes, in.Key)
	}
	return new(pb.Empty), nil
}

func (s *Server) setAnnotation(in *pb.Pair) (*pb.Empty, error) {
	size := len(in.Key) + len(in.Value)
	for key, value := range s.state.Annotations {
		if key != in.Key {
			size += len(key) + len(value)
		}
	}
	err := limits.CheckID(in.Key)
	if in.Key == resultAnnotation {
		err = limits.CheckResult(resultOf(in.Value))
	}
	if err != nil {
		return nil, refuse(connect.CodeInvalidArgument, "annotation %s: %v", limits.Quote(in.Key), err)
	} else if size > mostAnnotationBytes {
		return nil, refuse(connect.CodeInvalidArgument, "the annotations would take %d bytes, and the limit is %d", size, mostAnnotationBytes)
	}
	s.state.Annotations[in.Key] = in.Value
	return new(pb.Empty), nil
}
