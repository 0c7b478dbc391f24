package agones

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
)

// sdkPrefix stands before the labels and annotations that a server has set itself.
const sdkPrefix = "agones.dev/sdk-"

func (s *Server) gameServer(*pb.Empty) (*pb.GameServer, error) {
	s.publish()
	return s.shown, nil
}

// view returns the game server as Agones would show it, and shares nothing with the state. It needs the lock.
func (s *Server) view() *pb.GameServer {
	meta := &pb.Meta{
		Name: s.config.Name, Namespace: cmp.Or(s.config.Env, "default"), Uid: s.config.Name, CreationTimestamp: s.state.CreatedAt.Unix(),
		Generation: s.revision, ResourceVersion: fmt.Sprint(s.revision), Labels: s.labels(), Annotations: s.annotations(),
	}
	if !s.state.DeletedAt.IsZero() {
		meta.DeletionTimestamp = s.state.DeletedAt.Unix()
	}
	period := int32(healthPeriod / time.Second)
	return &pb.GameServer{ObjectMeta: meta, Spec: &pb.Spec{Health: &pb.Health{PeriodSeconds: period, FailureThreshold: healthFailures}}, Status: s.status()}
}

func (s *Server) labels() map[string]string {
	labels := map[string]string{}
	if room := s.state.Room; room != nil {
		maps.Copy(labels, room.Attributes)
	}
	labels["agones.dev/fleet"] = s.config.Fleet
	for key, value := range s.state.Labels {
		labels[sdkPrefix+key] = value
	}
	return labels
}

func (s *Server) annotations() map[string]string {
	notes := map[string]string{}
	if room := s.state.Room; room != nil {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(room.Config, &fields) // a config need not be an object
		for key, value := range fields {
			text := string(value)
			_ = json.Unmarshal(value, &text) // nor a value a string
			notes[key] = text
		}
		notes["usher/room"], notes["usher/session"] = room.Name, room.Session
		if len(room.Config) > 0 {
			notes["usher/config"] = string(room.Config)
		}
	}
	if s.config.Region != "" {
		notes["usher/region"] = s.config.Region
	}
	if !s.state.AllocatedAt.IsZero() {
		notes["agones.dev/last-allocated"] = s.state.AllocatedAt.UTC().Format(time.RFC3339Nano)
	}
	if len(s.kicks) > 0 {
		text, _ := json.Marshal(s.kicks) // any strings can be
		notes["usher/kick"] = string(text)
	}
	if s.draining {
		notes["usher/draining"] = "true"
	}
	for key, value := range s.state.Annotations {
		notes[sdkPrefix+key] = value
	}
	return notes
}

func (s *Server) status() *pb.Status {
	players := s.list(playersList)
	status := &pb.Status{
		State: string(s.state.Stage), Address: s.config.Address, Addresses: []*pb.Address{{Type: "ExternalIP", Address: s.config.Address}},
		Players:  &pb.PlayerStatus{Count: int64(len(players.Values)), Capacity: players.Capacity, Ids: players.Values},
		Lists:    map[string]*pb.ListStatus{playersList: {Capacity: players.Capacity, Values: players.Values}},
		Counters: map[string]*pb.CounterStatus{},
	}
	if s.hangs() && s.state.Stage != Shutdown {
		status.State = "Unhealthy"
	}
	for _, port := range s.config.Ports {
		status.Ports = append(status.Ports, &pb.Port{Name: cmp.Or(port.Name, "default"), Port: int32(port.Port)})
	}
	for name, counter := range s.state.Counters {
		status.Counters[name] = &pb.CounterStatus{Count: counter.Count, Capacity: counter.Capacity}
	}
	for name, list := range s.state.Lists {
		status.Lists[name] = &pb.ListStatus{Capacity: list.Capacity, Values: slices.Clone(list.Values)}
	}
	return status
}
