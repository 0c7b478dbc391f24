package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

var (
	setSetting, getSettings = NewListScript("admin/update_fleet", Durable), NewListScript("admin/get_fleet", 0)
	someFleet               = Fleet{"dev", "arena"}
)

func init() { SilenceDriver() }

// rig is a store on real servers, with its log.
type rig struct {
	*Store
	t    *testing.T
	mu   sync.Mutex
	text bytes.Buffer
}

func newRig(t *testing.T, url string) *rig {
	t.Helper()
	r := &rig{t: t}
	var err error
	if r.Store, err = Open(t.Context(), Options{URL: url, Log: zerolog.New(r)}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(line)
}

func (r *rig) logged(part string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(r.text.String(), part)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// set makes a durable write.
func (r *rig) set(fleet Fleet, value int) error {
	return r.setAs(RandomID(12)+" ", fleet, value)
}

func (r *rig) setAs(operation string, fleet Fleet, value int) error {
	return outcome(setSetting.Run(r.t.Context(), r.Store, fleet, fmt.Sprintf(`{"changes":[{"name":"max_rooms","value":%d}]}`, value), "test", operation))
}

func outcome(reply List, err error) error {
	if err == nil {
		_, err = reply.Outcome()
	}
	return err
}

func (r *rig) setSoon(fleet Fleet, value int) {
	r.t.Helper()
	testenv.Eventually(r.t, "a write to be answered", func() bool { return r.set(fleet, value) == nil })
}

func (r *rig) get(fleet Fleet) error {
	return outcome(getSettings.Run(r.t.Context(), r.Store, fleet, "{}"))
}

func (r *rig) has(server *redisproc.Server, fleet Fleet, value int) {
	r.t.Helper()
	if got, err := server.Do("hget", fleet.prefix()+"meta", "max_rooms").Int(); got != value {
		r.t.Fatalf("%s has %d (%v), want %d", server.Addr, got, err, value)
	}
}

func (r *rig) refused(err error, cause string) {
	r.t.Helper()
	if !errors.Is(err, api.ErrUnavailable) || !strings.Contains(err.Error(), cause) {
		r.t.Fatalf("got %v, want unavailable: %s", err, cause)
	}
}

// fleetOn returns a fleet that Redis says is, or is not, on the master of the global keys.
func fleetOn(cluster *redisproc.Cluster, global bool) Fleet {
	for i, master := 0, cluster.Master("{global}"); ; i++ {
		if fleet := (Fleet{"dev", fmt.Sprint("f", i)}); cluster.Master(fleet.prefix()) == master == global {
			return fleet
		}
	}
}

// hearsSignal waits until a signal from a server reaches the store.
func (r *rig) hearsSignal(from *redisproc.Server) {
	r.t.Helper()
	ctx, heard := context.WithTimeout(r.t.Context(), time.Hour)
	defer heard()
	r.OnFleetSignal(func(Fleet) { heard() })
	testenv.Eventually(r.t, "a signal", func() bool {
		from.Do("publish", signalChannel, "fleet dev/arena")
		return ctx.Err() != nil
	})
}
