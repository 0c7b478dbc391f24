package agent

import "github.com/usher-rooms/usher/internal/support/wait"

// signal wakes one goroutine, now or when it next waits.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() { wait.Wake(s) }
