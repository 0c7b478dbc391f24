package agones

import (
	"slices"

	"github.com/usher-rooms/usher/internal/agent/agones/pb"
)

// Player tracking is the older way to the list of players.

func (s *Server) playerConnect(in *pb.Player) (*pb.Answer, error) {
	if slices.Contains(s.state.Players, in.PlayerId) {
		return new(pb.Answer), nil
	}
	_, err := s.addValue(&pb.ListValue{Name: playersList, Value: in.PlayerId})
	return &pb.Answer{Bool: true}, err
}

func (s *Server) playerDisconnect(in *pb.Player) (*pb.Answer, error) {
	_, err := s.removeValue(&pb.ListValue{Name: playersList, Value: in.PlayerId})
	return &pb.Answer{Bool: err == nil}, nil
}

func (s *Server) setPlayerCapacity(in *pb.Count) (*pb.Empty, error) {
	_, err := s.store(&pb.List{Name: playersList, Capacity: in.Count, Values: s.state.Players})
	return new(pb.Empty), err
}

func (s *Server) playerCapacity(*pb.Empty) (*pb.Count, error) {
	return &pb.Count{Count: int64(s.seats())}, nil
}

func (s *Server) playerCount(*pb.Empty) (*pb.Count, error) {
	return &pb.Count{Count: int64(len(s.state.Players))}, nil
}

func (s *Server) isConnected(in *pb.Player) (*pb.Answer, error) {
	return &pb.Answer{Bool: slices.Contains(s.state.Players, in.PlayerId)}, nil
}

func (s *Server) connectedPlayers(*pb.Empty) (*pb.Players, error) {
	return &pb.Players{List: slices.Clone(s.state.Players)}, nil
}
