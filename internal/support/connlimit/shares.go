package connlimit

import "sync"

// Shares divides an amount among holders. None may take more while it holds as much as is left, so one
// alone gets half, two get a third each, and a newcomer finds room. It is safe for concurrent use.
type Shares[K comparable] struct {
	mu         sync.Mutex
	most, used int
	held       map[K]int
}

// NewShares returns shares of an amount.
func NewShares[K comparable](most int) *Shares[K] { return &Shares[K]{most: most, held: map[K]int{}} }

// Take reports whether the holder got n more, which it must [Shares.Return].
func (s *Shares[K]) Take(holder K, n int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held[holder]+n > s.most-s.used {
		return false
	}
	s.used += n
	s.held[holder] += n
	return true
}

// Return gives back some of what a holder took.
func (s *Shares[K]) Return(holder K, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.used -= n
	if s.held[holder] -= n; s.held[holder] == 0 {
		delete(s.held, holder)
	}
}

// Used returns how much is held in all.
func (s *Shares[K]) Used() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}
