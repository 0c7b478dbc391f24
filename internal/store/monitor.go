package store

import (
	"context"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// monitor checks a master each second, and notices when it goes and when it is back.
func (s *Store) monitor(m *master) {
	var failingSince time.Time
	for pause := time.Second; wait.ForOr(m.retired, pause, m.checkDue); {
		began := time.Now()
		ctx, cancel := context.WithTimeout(m.retired, callTimeout)
		err := s.check(ctx, m)
		if err == nil && m.down.Load() {
			err = m.client.Ping(ctx).Err() // a server that loads its data answers INFO
		}
		cancel()
		if kindOf(err) != unreachable {
			failingSince, pause = time.Time{}, time.Second
			if _, short, _ := m.replicas.state(); short {
				pause = slowWait
			}
			s.markUp(m)
			continue
		}
		s.discovery.pollSoon()
		if pause = 200 * time.Millisecond; failingSince.IsZero() {
			failingSince = began
		}
		if time.Since(failingSince) >= callTimeout {
			s.markDown(m, err)
		}
	}
}

func (m *master) checkSoon() { wait.Wake(m.checkDue) }

// markDown and markUp log when a master goes and when it is back, not each call between.
func (s *Store) markDown(m *master, err error) {
	if m.retired.Err() == nil && !m.down.Swap(true) {
		s.log.Warn().Err(err).Msgf("Redis at %s cannot be used; requests that need it get 503 until it can", m.addr)
	}
}

func (s *Store) markUp(m *master) {
	if m.down.Load() && m.down.Swap(false) {
		s.log.Info().Msgf("Redis at %s answers again", m.addr)
	}
}
