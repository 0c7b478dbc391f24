package rooms

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

func TestRoomWhoseOnlySaveFailedIsNotStartedOnAnEmptyWorld(t *testing.T) {
	eachFarm(t, func(t *testing.T, f *farm) {
		a := f.addAgent("a", "eu", 10)
		f.deploy(api.DeploymentRequest{Persist: []string{"world"}})
		p := a.processes[f.openRoom("m").Instance]
		p.Saved = &agentapi.Saved{Room: "m", Error: "the disk broke"}
		p.exit(1)
		f.settle()

		_, err := f.connection("m")
		if room := f.room("m"); room.Status != api.StatusSuspended || !strings.Contains(room.Error, "the disk broke") || !errors.Is(err, api.ErrRoomClosed) {
			t.Errorf("the room is %+v, and a wake gave %v", room, err)
		}
	})
}

func TestRoomWaitsForItsSaveFromAMachineThatWasLost(t *testing.T) {
	eachFarm(t, func(t *testing.T, f *farm) {
		a := f.addAgent("a", "eu", 10)
		f.deploy(api.DeploymentRequest{Persist: []string{"world"}, IdleTimeoutMS: new(int64(0))})
		p := a.processes[f.openRoom("m").Instance]
		a.away = true
		f.addAgent("b", "eu", 10)
		f.run(6 * time.Minute)
		if _, err := f.connection("m"); !errors.Is(err, api.ErrRoomClosed) || !strings.Contains(err.Error(), "empty world") {
			t.Fatalf("a wake gave %v", err)
		}

		a.away, p.Saved = false, &agentapi.Saved{Room: "m"}
		p.exit(0)
		f.settle()
		_, err := f.connection("m")
		f.must(err)
		f.settle()
		f.is("m", "active")
	})
}

func TestAgentOfTheLastReleaseGetsNoDeploymentThatItWouldRunWrongly(t *testing.T) {
	eachFarm(t, func(t *testing.T, f *farm) {
		f.addAgent("old", "eu", 10, func(a *simAgent) { a.machine.Protocol = 0 })
		f.deploy(api.DeploymentRequest{Persist: []string{"world"}})
		if err := f.tryCreate(api.RoomRequest{Region: "eu"}); !errors.Is(err, api.ErrNoCapacity) || !strings.Contains(err.Error(), "too old") {
			t.Errorf("got %v", err)
		}
	})
}
