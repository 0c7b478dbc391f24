package hathora

import (
	"fmt"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/registry/api"
)

const processFailed = "failed"

// processShape writes a process as one version of the API has it.
type processShape func(app string, p *api.Process) any

// processBase is what the versions share. What is not known yet must be there as null.
type processBase struct {
	AppID                  string        `json:"appId"`
	ProcessID              string        `json:"processId"`
	Region                 string        `json:"region"`
	Status                 string        `json:"status"`
	RoomsPerProcess        int           `json:"roomsPerProcess"`
	RoomsAllocated         int           `json:"roomsAllocated"`
	ExposedPort            *exposedPort  `json:"exposedPort"`
	AdditionalExposedPorts []exposedPort `json:"additionalExposedPorts"`
	CreatedAt              api.Time      `json:"createdAt"`
	StartedAt              *api.Time     `json:"startedAt"`
	StoppingAt             *api.Time     `json:"stoppingAt"`
	TerminatedAt           *api.Time     `json:"terminatedAt"`
}

func processBaseOf(app string, p *api.Process) processBase {
	base := processBase{
		AppID: app, ProcessID: p.ID, Region: p.Region, Status: processStatus(p),
		RoomsPerProcess: p.RoomsPerProcess, RoomsAllocated: p.Rooms, AdditionalExposedPorts: []exposedPort{},
		CreatedAt: p.CreatedAt, StartedAt: p.StartedAt, StoppingAt: p.StoppingAt, TerminatedAt: p.StoppedAt,
	}
	// A server may ask for its own public port before it binds.
	if p.Port != 0 {
		base.ExposedPort, base.AdditionalExposedPorts = exposedPorts(p.Host, p.Port, p.Transport, p.ExtraPorts)
	}
	return base
}

// processAsV1 has no null for what usher does not measure: egress is 0, and each count is as of now.
func processAsV1(app string, p *api.Process) any {
	now := api.Time{Time: time.Now()}
	return struct {
		processBase
		DeploymentID  int       `json:"deploymentId"`
		Host          string    `json:"host"`
		Port          int       `json:"port"`
		StartingAt    api.Time  `json:"startingAt"`
		IdleSince     *api.Time `json:"idleSince"`
		Draining      bool      `json:"draining"`
		EgressedBytes int       `json:"egressedBytes"`
		Connections   int       `json:"activeConnections"`
		FreeSlots     int       `json:"roomSlotsAvailable"`
		ConnectionsAt api.Time  `json:"activeConnectionsUpdatedAt"`
		FreeSlotsAt   api.Time  `json:"roomSlotsAvailableUpdatedAt"`
		RoomsAt       api.Time  `json:"roomsAllocatedUpdatedAt"`
	}{
		processBase: processBaseOf(app, p), DeploymentID: p.Version, Host: p.Host, Port: p.Port, StartingAt: p.CreatedAt,
		Connections: p.Connections, FreeSlots: max(0, p.RoomsPerProcess-p.Rooms), ConnectionsAt: now, FreeSlotsAt: now, RoomsAt: now,
	}
}

func processAsV2(app string, p *api.Process) any {
	return struct {
		processBase
		DeploymentID int `json:"deploymentId"`
	}{processBaseOf(app, p), p.Version}
}

func processAsV3(app string, p *api.Process) any {
	// A process gets its machine as it is made. When its program began is not kept, so it has booted once it has started.
	var scheduledAt *api.Time
	if p.Machine != "" {
		scheduledAt = &p.CreatedAt
	}
	return struct {
		processBase
		DeploymentID      string    `json:"deploymentId"`
		ScheduledAt       *api.Time `json:"scheduledAt"`
		BootedAt          *api.Time `json:"bootedAt"`
		SummaryExitReason string    `json:"summaryExitReason,omitempty"`
	}{processBaseOf(app, p), agentapi.HathoraDeploymentID(p.Version), scheduledAt, p.StartedAt, exitSummary(p)}
}

func processStatus(p *api.Process) string {
	if p.Status == api.ProcessStopped && p.StopReason != nil {
		switch *p.StopReason {
		case api.StopCrashed, api.StopHung, api.StopStartFailed, api.StopStartTimeout, api.StopLost:
			return processFailed
		}
	}
	return string(p.Status)
}

func exitSummary(p *api.Process) string {
	switch {
	case p.Status != api.ProcessStopped || p.StopReason == nil:
		return ""
	case p.Error != "":
		return fmt.Sprintf("%s: %s", *p.StopReason, p.Error)
	}
	return string(*p.StopReason)
}
