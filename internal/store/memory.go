package store

import "slices"

// noteMemory takes a master's INFO, and logs when it fills and when it has space again. A full Redis
// hovers about its limit, so it counts as full from 99% until it is below 95%.
func (s *Store) noteMemory(m *master, info info) {
	used, limit := float64(info.number("used_memory")-info.number("mem_not_counted_for_evict")), float64(info.number("maxmemory"))
	if limit > 0 && used >= 0.99*limit {
		if !m.full.Swap(true) {
			s.log.Warn().Msgf("Redis at %s is out of memory; new rooms, seats and keys are refused until it has some", m.addr)
		}
	} else if (limit == 0 || used < 0.95*limit) && m.full.Swap(false) {
		s.log.Info().Msgf("Redis at %s has memory again", m.addr)
	}
}

// Full reports whether a master was out of memory when it was last asked.
func (s *Store) Full() bool {
	return slices.ContainsFunc(s.masters.all(), func(m *master) bool { return m.full.Load() })
}
