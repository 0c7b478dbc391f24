package agones

import (
	"slices"

	"connectrpc.com/connect"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// playersList is the room's roster, and its capacity the room's.
const playersList = "players"

// List holds different values, up to its capacity.
type List struct {
	Capacity int64
	Values   []string
}

// list returns a copy.
func (s *Server) list(name string) *pb.List {
	list, known := s.state.Lists[name]
	if name == playersList {
		list = List{int64(s.seats()), s.state.Players}
	} else if !known {
		list.Capacity = defaultCapacity
	}
	return &pb.List{Name: name, Capacity: list.Capacity, Values: slices.Clone(list.Values)}
}

// seats is how many players may be inside, spectators too.
func (s *Server) seats() (sum int) {
	room := s.state.Room
	switch {
	case room != nil && len(room.Teams) > 0:
		for _, team := range room.Teams {
			sum += team.Capacity
		}
		return sum
	case s.state.Capacity != nil:
		return *s.state.Capacity
	case room != nil:
		return room.Capacity
	}
	return s.config.Capacity
}

// store checks a changed list, and keeps it.
func (s *Server) store(list *pb.List) (*pb.List, error) {
	most, check := int64(defaultCapacity), checkValue
	if list.Name == playersList {
		most, check = limits.Capacity, limits.CheckID
	}
	if err := checkName(list.Name, s.state.Lists); err != nil {
		return nil, err
	} else if err := limits.CheckRange(list.Capacity, 0, most); err != nil {
		return nil, refuse(connect.CodeOutOfRange, "out of range: capacity: %v", err)
	}
	values, seen := []string{}, map[string]bool{}
	for _, value := range list.Values {
		if err := check(value); err != nil {
			return nil, refuse(connect.CodeInvalidArgument, "a value of %s: %v", limits.Quote(list.Name), err)
		} else if !seen[value] {
			values, seen[value] = append(values, value), true
		}
	}
	if list.Name != playersList {
		s.state.Lists[list.Name] = List{list.Capacity, values[:min(len(values), int(list.Capacity))]}
		return s.list(list.Name), nil
	}
	// A lower capacity evicts nobody.
	s.state.Players, s.state.Tracks = values[:min(len(values), limits.Capacity)], s.state.Tracks || len(values) > 0
	if int(list.Capacity) != s.seats() {
		s.state.Capacity = new(int(list.Capacity))
	}
	return s.list(list.Name), nil
}

func checkValue(value string) error {
	const mostBytes = 1 << 10
	return limits.Field("its bytes", limits.CheckRange(int64(len(value)), 0, mostBytes))
}

func (s *Server) getList(in *pb.Name) (*pb.List, error) {
	return s.list(in.Name), checkName(in.Name, s.state.Lists)
}

func (s *Server) updateList(in *pb.ListUpdate) (*pb.List, error) {
	given, paths := in.GetList(), in.GetMask().GetPaths()
	// The Node SDK sends an empty mask with a capacity.
	if len(paths) == 0 && len(given.GetValues()) == 0 {
		paths = []string{"capacity"}
	} else if len(paths) == 0 {
		return nil, refuse(connect.CodeInvalidArgument, "update_mask is empty; name capacity, values or both")
	}
	list := s.list(given.GetName())
	for _, path := range paths {
		switch path {
		case "capacity":
			list.Capacity = given.GetCapacity()
		case "values":
			list.Values = given.GetValues()
		case "name":
		default:
			return nil, refuse(connect.CodeInvalidArgument, "update_mask: %s is neither capacity nor values", limits.Quote(path))
		}
	}
	return s.store(list)
}

func (s *Server) addValue(in *pb.ListValue) (*pb.List, error) {
	list := s.list(in.Name)
	if slices.Contains(list.Values, in.Value) {
		return nil, refuse(connect.CodeAlreadyExists, "already exists: %s is in %s", limits.Quote(in.Value), limits.Quote(in.Name))
	} else if int64(len(list.Values)) >= list.Capacity {
		return nil, refuse(connect.CodeOutOfRange, "out of range: %s is at its capacity of %d", limits.Quote(in.Name), list.Capacity)
	}
	list.Values = append(list.Values, in.Value)
	return s.store(list)
}

func (s *Server) removeValue(in *pb.ListValue) (*pb.List, error) {
	list := s.list(in.Name)
	at := slices.Index(list.Values, in.Value)
	if at < 0 {
		return nil, refuse(connect.CodeNotFound, "not found: %s is not in %s", limits.Quote(in.Value), limits.Quote(in.Name))
	}
	list.Values = slices.Delete(list.Values, at, at+1)
	return s.store(list)
}
