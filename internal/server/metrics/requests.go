package metrics

import (
	"strconv"
	"sync/atomic"
)

// Answers counts a route's answers by the first digit of their status.
type Answers [6]atomic.Uint64

// Count counts one answer.
func (a *Answers) Count(status int) { a[min(status/100, 5)].Add(1) }

// Route returns the counts of a route, whose name must not come from a request. Without metrics, they
// are shown nowhere.
func (m *Metrics) Route(name string) *Answers {
	if m == nil {
		return new(Answers)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.routes[name] == nil {
		m.routes[name] = new(Answers)
	}
	return m.routes[name]
}

func (m *Metrics) showRequests(s *sheet) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for route, answers := range m.routes {
		for class := range answers {
			if count := answers[class].Load(); count > 0 || class == 2 || class >= 4 {
				s.add(requests, float64(count), route, strconv.Itoa(class)+"xx")
			}
		}
	}
}
