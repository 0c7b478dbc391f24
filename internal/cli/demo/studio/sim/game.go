// Package sim models game servers, their rooms and their players.
//
// It makes no call, starts no goroutine and reads no clock: its caller says what time it is, and
// carries beats and replies. The same seed and the same calls give the same run. Nothing here
// is safe for concurrent use, and no two servers share anything that changes.
package sim

import (
	"math/rand/v2"
	"time"
)

// Game is what the servers of one fleet have in common.
type Game struct {
	Fleet     string
	Capacity  int
	Transport string
	// Each match is played in one of the Modes, on one of the Maps.
	Modes, Maps []string
	// A match goes through these three stages.
	Lobby, Play, Results Stage
	// Locks says that nobody joins after the lobby.
	Locks bool
}

// Stage is a part of a match.
type Stage struct {
	StudioState string
	Lasts       Span
}

// Span is a range of durations.
type Span struct{ Least, Most time.Duration }

// Seconds makes a Span.
func Seconds(least, most int) Span {
	return Span{time.Duration(least) * time.Second, time.Duration(most) * time.Second}
}

// Draw picks a duration evenly.
func (s Span) Draw(r *rand.Rand) time.Duration {
	return s.Least + time.Duration(r.Int64N(int64(s.Most-s.Least)+1))
}

// Pick picks an element evenly.
func Pick[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

// Fork makes a source that depends on r's seed, and not on how r is used afterwards.
func Fork(r *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(r.Uint64(), r.Uint64())) }
