package store

import (
	"context"
	"time"
)

// parkFor is how long a listener waits for its caller to come back.
const parkFor = 5 * time.Second

// listener has heard every signal of its topic since a look that found nothing, and left off at place.
type listener struct {
	signal chan struct{}
	place  string
	expiry *time.Timer
}

// AwaitSignal is [Store.Await] for those who are many, and have another way to learn what a lost signal said. It looks
// only at a signal, and at the start unless the caller has just waited in vain at the same place. So waiting costs
// Redis nothing. look returns the place from which the caller goes on.
func (s *Store) AwaitSignal(ctx context.Context, topic Topic, place string, longest time.Duration, look func() (done bool, place string, err error)) error {
	if longest <= 0 || ctx.Err() != nil {
		_, _, err := look()
		return err
	}
	l := s.signals.unpark(topic)
	timeout := time.After(longest)
	for mustLook := l.place == "" || l.place != place; ; mustLook = true {
		if mustLook {
			done, next, err := look()
			if l.place = next; done || err != nil {
				s.signals.leave(topic, l.signal)
				return err
			}
		}
		select {
		case <-l.signal:
		case <-ctx.Done():
			s.signals.leave(topic, l.signal)
			return nil
		case <-timeout:
			s.signals.park(topic, l)
			return nil
		}
	}
}

// unpark returns the topic's parked listener, or else a new one.
func (g *signals) unpark(topic Topic) *listener {
	g.mu.Lock()
	l := g.parked[topic]
	delete(g.parked, topic)
	g.mu.Unlock()
	if l != nil && l.expiry.Stop() {
		return l
	}
	l = &listener{signal: make(chan struct{}, 1)}
	g.listen(topic, l.signal)
	return l
}

func (g *signals) park(topic Topic, l *listener) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.parked == nil {
		g.parked = map[Topic]*listener{}
	}
	g.parked[topic], l.expiry = l, time.AfterFunc(parkFor, func() {
		g.leave(topic, l.signal)
		g.mu.Lock()
		defer g.mu.Unlock()
		if g.parked[topic] == l {
			delete(g.parked, topic)
		}
	})
}
