package loadtest

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/loadtest/simagent"
	"github.com/usher-rooms/usher/internal/loadtest/wire"
	"github.com/usher-rooms/usher/registry/api"
)

func TestHostedSharesNoMachineWithRealFleets(t *testing.T) {
	o, admin := small(t, Hosted)
	target, _ := wire.NewTarget(o.URL, nil, time.Minute)
	conn, operators := target.Conn(t.Context()), simagent.New(simagent.Config{Name: "real", Region: "local", Places: 100})
	post := func(route string, request, reply any) error {
		return conn.Call(target.Head("POST", "/v1/machines/"+operators.ID+route, o.Key, agentapi.TokenHeader+": "+operators.Token), request, reply)
	}
	_, err := admin.Deploy(t.Context(), "arena", api.DeploymentRequest{Command: []string{"/game"}})
	if err = errors.Join(err, operators.Report(post, 0)); err != nil {
		t.Fatal(err)
	}
	var intrusion error
	var once sync.Once
	o.OnProgress = func(p Progress) {
		if orders, err := operators.Poll(post, 0); orders > 0 || errors.Join(err, operators.Report(post, 0)) != nil {
			t.Errorf("the operator's machine got %d orders, %v", orders, err)
		}
		if p.Phase != Measuring {
			return
		}
		once.Do(func() {
			machines, _ := admin.Machines(t.Context())
			for _, m := range machines {
				if m.ID != operators.ID {
					_, intrusion = admin.CreateRoom(t.Context(), "arena", api.RoomRequest{Region: m.Region})
				}
			}
		})
	}
	wantCheck(t, play(t.Context(), t, o, admin), checkPresent, true, "")
	if !errors.Is(intrusion, api.ErrNoCapacity) {
		t.Errorf("a real fleet's room in the simulated region got %v", intrusion)
	}
}
