package metrics

// Load is what clients take of a front end now, and what it has refused them.
type Load struct {
	Connections, MostConnections    int
	Streams, MostStreams            int
	Waits, BodyBytes                int
	RefusedConnections, RateLimited uint64
}

func (l Load) show(s *sheet) {
	s.add(openConnections, float64(l.Connections))
	s.add(maxConnections, float64(l.MostConnections))
	s.add(refusedConnections, float64(l.RefusedConnections))
	s.add(openStreams, float64(l.Streams))
	s.add(maxStreams, float64(l.MostStreams))
	s.add(waitingRequests, float64(l.Waits))
	s.add(bodyBytes, float64(l.BodyBytes))
	s.add(rateLimited, float64(l.RateLimited))
}
