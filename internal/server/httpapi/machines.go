package httpapi

import (
	"context"
	"encoding/json"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (a *API) regions(r *request) (any, error) {
	// A game in a browser asks from its own origin, and the answer holds no secret.
	r.http.Response.Header.Set("Access-Control-Allow-Origin", "*")
	regions, err := a.pool.Regions(context.Background())
	return api.RegionList{Regions: regions}, err
}

func (a *API) machines(r *request) (any, error) {
	machines, err := r.pool().Machines(r.context(), r.key.Reach())
	return api.MachineList{Machines: machines}, err
}

// drainMachine lets an agent drain its own machine alone.
func (a *API) drainMachine(r *request, drain api.MachineDrain) (any, error) {
	if r.key.Role == api.RoleAgent {
		if err := r.checkMachine(); err != nil {
			return nil, err
		}
	}
	_, err := r.pool().Drain(r.context(), r.id, r.key.Reach(), &drain)
	return nil, err
}

func (a *API) deleteMachine(r *request) (any, error) {
	return nil, r.pool().Delete(r.context(), r.id, r.key.Reach())
}

func (a *API) undrainMachine(r *request) (any, error) {
	undone, err := r.pool().Drain(r.context(), r.id, r.key.Reach(), nil)
	return undoReply(undone, "the machine is not draining"), err
}

// asAgent checks that the machine of the path is the caller's own, and reads the body. A field that
// is unknown is passed over, so that agents can be upgraded before front ends.
func (r *request) asAgent(body any) (hosting.Agent, error) {
	if err := r.checkMachine(); err != nil {
		return hosting.Agent{}, err
	}
	return hosting.Agent{Machine: r.id, Reach: r.key.Reach()}, limits.Field("body", json.Unmarshal(r.http.PostBody(), body))
}

func (a *API) reportMachine(r *request) (any, error) {
	var report agentapi.Report
	agent, err := r.asAgent(&report)
	if err != nil {
		return nil, err
	}
	return r.hosting().Report(r.context(), agent, &report)
}

func (a *API) pollMachine(r *request) (any, error) {
	var poll agentapi.Poll
	agent, err := r.asAgent(&poll)
	if err != nil {
		return nil, err
	}
	r.mayWait()
	patience, leave, admitted := a.waits.Enter(a.open, "agents")
	defer leave()
	orders, err := r.hosting().Poll(r.context(), patience, agent, &poll)
	if err == nil && !admitted && len(orders.Orders) == 0 {
		err = httpio.ErrNoWait
	}
	return orders, err
}

func (a *API) answerLogs(r *request) (any, error) {
	var chunk agentapi.LogChunk
	agent, err := r.asAgent(&chunk)
	if err != nil {
		return nil, err
	}
	return nil, r.hosting().AnswerLogs(r.context(), agent, &chunk)
}

func (a *API) keepLastLog(r *request) (any, error) {
	var log agentapi.LastLog
	agent, err := r.asAgent(&log)
	if err != nil {
		return nil, err
	}
	return nil, r.hosting().KeepLastLog(r.context(), agent, &log)
}

func (r *request) checkMachine() error {
	if err := limits.CheckName(r.id); err != nil {
		return limits.Field("machine", err)
	}
	if !agentapi.OwnsMachine(r.id, string(r.http.Request.Header.Peek(agentapi.TokenHeader))) {
		return api.ErrForbidden.Errorf("the header %s is not this machine's", agentapi.TokenHeader)
	}
	return nil
}
