package store

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// signalChannel is where scripts publish (lua/lib/signals.lua). A signal can be lost, so it only
// shortens a wait, and whoever waits also looks again every lookAgain.
const (
	signalChannel = "usher:signals"
	lookAgain     = time.Second
)

// Topic is something that a script can signal.
type Topic string

// RoomTopic is signalled when a hosted room becomes active, or leaves its process.
func RoomTopic(fleet Fleet, room string) Topic { return Topic("room " + fleet.String() + "/" + room) }

// CommandsTopic is signalled when an instance has a new command.
func CommandsTopic(fleet Fleet, instance string) Topic {
	return Topic("commands " + fleet.String() + "/" + instance)
}

// MachineTopic is signalled when a machine has orders.
func MachineTopic(machine string) Topic { return Topic("machine " + machine) }

// LogsTopic is signalled when an order for logs is answered.
func LogsTopic(order string) Topic { return Topic("logs " + order) }

type signals struct {
	mu      sync.Mutex
	waiting map[Topic]map[chan struct{}]bool
	onFleet []func(Fleet)
	// parked has the listeners whose callers may come back.
	parked map[Topic]*listener
}

// OnFleetSignal has a function called when a fleet has work for its reaper. It must not block.
func (s *Store) OnFleetSignal(call func(Fleet)) {
	s.signals.mu.Lock()
	defer s.signals.mu.Unlock()
	s.signals.onFleet = append(s.signals.onFleet, call)
}

// Await calls look now, at each signal of a topic, and once a second, until it says that it is done,
// fails, or has been called after the time is up. When ctx ends, it returns with no error.
func (s *Store) Await(ctx context.Context, topic Topic, longest time.Duration, look func() (done bool, err error)) error {
	if longest <= 0 {
		_, err := look()
		return err
	}
	signal := make(chan struct{}, 1)
	s.signals.listen(topic, signal)
	defer s.signals.leave(topic, signal)
	for end := time.Now().Add(longest); ; {
		left := time.Until(end)
		if done, err := look(); done || err != nil || left <= 0 {
			return err
		}
		if !wait.ForOr(ctx, min(lookAgain, time.Until(end)), signal) {
			return nil
		}
	}
}

func (g *signals) listen(topic Topic, signal chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.waiting == nil {
		g.waiting = map[Topic]map[chan struct{}]bool{}
	}
	if g.waiting[topic] == nil {
		g.waiting[topic] = map[chan struct{}]bool{}
	}
	g.waiting[topic][signal] = true
}

func (g *signals) leave(topic Topic, signal chan struct{}) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if delete(g.waiting[topic], signal); len(g.waiting[topic]) == 0 {
		delete(g.waiting, topic)
	}
}

func (g *signals) deliver(message string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if name, ok := strings.CutPrefix(message, "fleet "); ok {
		for _, call := range g.onFleet {
			call(ParseFleet(name))
		}
	}
	for signal := range g.waiting[Topic(message)] {
		wait.Wake(signal)
	}
}

// receiveSignals runs until the store is closed. A Cluster passes each signal to all of its nodes,
// so any master that answers will do.
func (s *Store) receiveSignals() {
	for {
		all := s.masters.all()
		if i := slices.IndexFunc(all, func(m *master) bool { return !m.down.Load() }); i >= 0 {
			s.receiveFrom(all[i])
		}
		if !wait.For(s.background, 100*time.Millisecond) {
			return
		}
	}
}

// receiveFrom runs until a master is down or retired. go-redis subscribes again after a shorter break.
func (s *Store) receiveFrom(m *master) {
	subscription := m.client.Subscribe(m.retired, signalChannel)
	defer func() { _ = subscription.Close() }() // it has nothing to finish
	for messages, look := subscription.Channel(), time.Tick(lookAgain); !m.down.Load(); {
		select {
		case message, open := <-messages:
			if !open {
				return
			}
			s.signals.deliver(message.Payload)
		case <-look:
		case <-m.retired.Done():
			return
		}
	}
}
