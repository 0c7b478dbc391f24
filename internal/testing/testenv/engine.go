package testenv

import (
	"sync"
	"testing"

	"github.com/usher-rooms/usher/internal/testing/engineproc"
)

// engines holds each running engine under its host.
var engines sync.Map

// Engine starts a container engine, which ends with the test, and returns its address.
func Engine(t testing.TB) (host string) {
	t.Helper()
	if err := engineproc.Available(); err != nil {
		Missing(t, "a container engine", err)
	}
	engine, err := engineproc.Start()
	if err != nil {
		t.Fatal(err)
	}
	engines.Store(engine.Host, engine)
	t.Cleanup(func() {
		engines.Delete(engine.Host)
		if err := engine.Close(); err != nil {
			t.Errorf("clearing the engine away: %v", err)
		}
	})
	return engine.Host
}

// EngineAt returns what [Engine] started, to kill it or to learn which ports are its own.
func EngineAt(t testing.TB, host string) *engineproc.Engine {
	t.Helper()
	engine, ok := engines.Load(host)
	if !ok {
		t.Fatalf("no test's engine runs at %s", host)
	}
	return engine.(*engineproc.Engine)
}

// BaseImage gives an engine an image of this machine's loader, libc and /bin/sh.
func BaseImage(t testing.TB, host string) (name string) {
	t.Helper()
	name, err := EngineAt(t, host).BaseImage()
	if err != nil {
		t.Fatal(err)
	}
	return name
}
