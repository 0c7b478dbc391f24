package agent

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const agentKey = "the-key-of-the-agent"

// fakeUsher is a front end that repeats each order until it is done, and keeps all that it is told.
type fakeUsher struct {
	t       *testing.T
	lastID  atomic.Int64
	refused atomic.Int64
	away    atomic.Bool
	pending guarded[[]agentapi.Order]
	reports guarded[[]agentapi.Report]
	chunks  guarded[[]agentapi.LogChunk]
	rule    guarded[func(agentapi.ProcessReport) agentapi.Verdict]
	builds  guarded[http.HandlerFunc]
	saves   guarded[http.HandlerFunc]
}

func refuse(w http.ResponseWriter, status int, code api.Code) {
	w.WriteHeader(status)
	json.NewEncoder(w).Encode(code.Errorf("refused by the test"))
}

func (u *fakeUsher) handler() http.Handler {
	mux := http.NewServeMux()
	route(u, mux, "report", u.report)
	route(u, mux, "poll", u.poll)
	route(u, mux, "logs", func(_ *http.Request, chunk agentapi.LogChunk) any {
		u.chunks.update(func(all *[]agentapi.LogChunk) { *all = append(*all, chunk) })
		return nil
	})
	mux.HandleFunc("GET /v1/envs/dev/fleets/arena/builds/{id}", func(w http.ResponseWriter, r *http.Request) { u.builds.get()(w, r) })
	mux.HandleFunc("POST /v1/envs/dev/fleets/arena/saves", func(w http.ResponseWriter, r *http.Request) { u.saves.get()(w, r) })
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case u.away.Load():
			u.refused.Add(1)
			refuse(w, http.StatusServiceUnavailable, api.ErrUnavailable)
		case r.Header.Get("Authorization") != "Bearer "+agentKey:
			refuse(w, http.StatusUnauthorized, api.ErrUnauthorized)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

func route[T any](u *fakeUsher, mux *http.ServeMux, verb string, answer func(*http.Request, T) any) {
	mux.HandleFunc("POST /v1/machines/{id}/"+verb, func(w http.ResponseWriter, r *http.Request) {
		if !agentapi.OwnsMachine(r.PathValue("id"), r.Header.Get(agentapi.TokenHeader)) || r.ContentLength > limits.Body {
			u.t.Errorf("a %s of %d bytes is too large, or has the wrong token", verb, r.ContentLength)
		}
		var body T
		if text, _ := io.ReadAll(r.Body); json.Unmarshal(text, &body) == nil {
			w.Write(encode(answer(r, body)))
		}
	})
}

func (u *fakeUsher) report(_ *http.Request, report agentapi.Report) any {
	var reply agentapi.ReportReply
	for _, p := range report.Processes {
		ruling := agentapi.Ruling{Verdict: agentapi.VerdictKeep, NextReportMS: 50}
		if rule := u.rule.get(); rule != nil {
			ruling.Verdict = rule(p)
		}
		reply.Processes = append(reply.Processes, ruling)
	}
	u.reports.update(func(all *[]agentapi.Report) { *all = append(*all, report) })
	return reply
}

func (u *fakeUsher) poll(r *http.Request, poll agentapi.Poll) any {
	u.pending.update(func(orders *[]agentapi.Order) {
		*orders = slices.DeleteFunc(slices.Clone(*orders), func(o agentapi.Order) bool { return slices.Contains(poll.Done, o.ID) })
	})
	for r.Context().Err() == nil && len(u.pending.get()) == 0 {
		time.Sleep(time.Millisecond)
	}
	return agentapi.Orders{Orders: u.pending.get()}
}

// send gives an order, and returns its ID.
func (u *fakeUsher) send(process string, order agentapi.Order) string {
	order.ID, order.Env, order.Fleet, order.Process = strconv.FormatInt(u.lastID.Add(1), 10), "dev", "arena", process
	u.pending.update(func(orders *[]agentapi.Order) { *orders = append(*orders, order) })
	return order.ID
}

// history returns every report of a process.
func (u *fakeUsher) history(id string) (found []agentapi.ProcessReport) {
	for _, report := range u.reports.get() {
		for _, p := range report.Processes {
			if p.ID == id {
				found = append(found, p)
			}
		}
	}
	return found
}

func (u *fakeUsher) answerAll(verdict agentapi.Verdict) {
	u.rule.set(func(agentapi.ProcessReport) agentapi.Verdict { return verdict })
}
