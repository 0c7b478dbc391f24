package agent

import (
	"context"
	"io"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// Link makes a machine's calls to usher, for the agent of a cluster. Each error holds an [*api.Error].
type Link struct{ usher *frontEnd }

// NewLink takes the URL, Key and Log of a config, and the machine's id and token.
func NewLink(config Config, machine, token string) Link {
	config.URL, config.Key = strings.TrimRight(config.URL, "/"), strings.TrimSpace(config.Key)
	return Link{newFrontEnd(config, identity{ID: machine, Token: token})}
}

// Report returns a ruling for each process.
func (l Link) Report(ctx context.Context, report agentapi.Report) (agentapi.ReportReply, error) {
	return l.usher.report(ctx, report, len(report.Processes))
}

// Poll says which orders are done, and waits for more.
func (l Link) Poll(ctx context.Context, done []string) ([]agentapi.Order, error) {
	return l.usher.poll(ctx, done)
}

// SendLogs answers an order.
func (l Link) SendLogs(ctx context.Context, chunk agentapi.LogChunk) error {
	return l.usher.sendLogs(ctx, chunk)
}

// SendLastLog tries for a minute.
func (l Link) SendLastLog(ctx context.Context, log agentapi.LastLog) error {
	return l.usher.sendLastLog(ctx, log)
}

// Send makes a request to a path below a fleet's, and returns the body of a success.
func (l Link) Send(ctx context.Context, method, env, fleet, path string, body io.Reader) (io.ReadCloser, error) {
	return l.usher.send(ctx, method, fleetPath(env, fleet)+path, body)
}

// Transient says whether a call that failed may succeed later.
func Transient(err error) bool { return transient(err) }
