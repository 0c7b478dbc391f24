package agent

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// processBytes is the part of a report for processes. The rest is ample for the machine.
const processBytes = limits.Body - 512<<10

// describe returns the whole state of a process. It needs the agent's lock.
func (p *process) describe() agentapi.ProcessReport {
	r := agentapi.ProcessReport{Env: p.Env, Fleet: p.Fleet, ID: p.ID, Status: p.status(), Bound: p.Bound, Unready: p.unready()}
	for i, port := range p.Ports {
		if i == 0 {
			r.Port, r.KeyHash = port.Public, agentapi.Hash(p.Key)
		} else {
			r.ExtraPorts = append(r.ExtraPorts, api.NamedPort{Name: port.Name, Port: port.Public, Transport: port.Transport})
		}
	}
	r.Rooms = make(map[string]string, len(p.Rooms))
	for _, room := range p.Rooms {
		r.Rooms[room.Name] = room.Session
	}
	until := time.Now()
	if end := p.End; end != nil {
		until, r.ExitCode, r.Failure, r.Error, r.LogTail = end.At, end.ExitCode, end.Failure, end.Error, end.LogTail
		r.Saved = end.Saved
	} else if p.running != nil && p.Bound {
		r.Connections, r.IdleMS = p.use.connections, p.use.idle().Milliseconds()
		r.Players, r.ImageDigest, r.Withheld = p.signs.players, p.running.Origin().ImageDigest, p.signs.said.Withheld
		if since := p.signs.silentSince; !since.IsZero() {
			r.SilentMS = time.Since(since).Milliseconds()
		}
	}
	if p.End == nil {
		r.CPU, r.MemoryMB = p.sample.cores, p.sample.memoryMB
	}
	if !p.StartedAt.IsZero() {
		// An age of 0 would say that it has not begun.
		r.AgeMS = max(until.Sub(p.StartedAt).Milliseconds(), 1)
	}
	if p.restore {
		r.Restore = &agentapi.Start{Deployment: p.Deployment, Rooms: append([]api.HostedRoom{}, p.Rooms...), AppSecret: p.AppSecret}
	}
	return r
}

// encodeFitting encodes as many from the start of a batch as one report holds.
func encodeFitting(batch []reported) []json.RawMessage {
	texts, room := []json.RawMessage{}, processBytes
	for _, item := range batch {
		text := encodeWithin(item.report, processBytes)
		if room -= len(text); room < 0 && len(texts) > 0 {
			break
		}
		texts = append(texts, text)
	}
	return texts
}

// encodeWithin encodes a report. If the rooms to restore are too large for any
// report, the newest go without their configs, which the game server has already.
func encodeWithin(r agentapi.ProcessReport, most int) []byte {
	text := encode(r)
	if r.Restore == nil || len(text) <= most {
		return text
	}
	excess := len(text) - most
	for i, room := range slices.Backward(r.Restore.Rooms) {
		if excess > 0 {
			excess -= len(room.Config)
			r.Restore.Rooms[i].Config = nil
		}
	}
	return encode(r)
}
