package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	callLimit = 5 * time.Second
	// slowestLink, in bytes a second, gives a large body more time than that.
	slowestLink = 128 << 10
	// pollWait is short of the longest, since a connection that died silently is noticed only after it.
	pollWait = 10 * time.Second
)

// frontEnd makes an agent's calls. Each of their errors holds an [*api.Error].
type frontEnd struct {
	url, key string
	machine  identity
	client   http.Client
	outage   outage
}

func newFrontEnd(config Config, machine identity) *frontEnd {
	return &frontEnd{url: config.URL, key: config.Key, machine: machine, outage: outage{log: config.Log, last: map[string]api.Code{}}, client: http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 2 + logsAtOnce, IdleConnTimeout: time.Minute,
			TLSHandshakeTimeout: callLimit, ResponseHeaderTimeout: time.Minute,
		},
		// A redirect would carry the machine's token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (f *frontEnd) Close() error {
	f.client.CloseIdleConnections()
	return nil
}

func (f *frontEnd) report(ctx context.Context, report any, processes int) (agentapi.ReportReply, error) {
	var reply agentapi.ReportReply
	err := f.post(ctx, callLimit, "report", report, &reply)
	if err == nil && len(reply.Processes) != processes {
		err = api.ErrUnavailable.Errorf("the answer has %d rulings for %d processes", len(reply.Processes), processes)
	}
	f.outage.note(ctx, "report", err)
	return reply, err
}

func (f *frontEnd) poll(ctx context.Context, done []string) ([]agentapi.Order, error) {
	var reply agentapi.Orders
	err := f.post(ctx, pollWait+callLimit, "poll", agentapi.Poll{Done: done, WaitMS: pollWait.Milliseconds()}, &reply)
	// The reports, which go every second, tell of an outage.
	if !transient(err) {
		f.outage.note(ctx, "poll", err)
	}
	return reply.Orders, err
}

func (f *frontEnd) sendLogs(ctx context.Context, chunk agentapi.LogChunk) error {
	return f.post(ctx, callLimit, "logs", chunk, nil)
}

// sendLastLog tries for a minute.
func (f *frontEnd) sendLastLog(ctx context.Context, log agentapi.LastLog) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for retry := (wait.Backoff{}); ; {
		if err := f.post(ctx, callLimit, "last-log", log, nil); !transient(err) || !retry.Pause(ctx) {
			return err
		}
	}
}

// build opens the archive of a build.
func (f *frontEnd) build(ctx context.Context, env, fleet, id string) (io.ReadCloser, error) {
	body, err := f.send(ctx, http.MethodGet, fleetPath(env, fleet)+"/builds/"+url.PathEscape(id), nil)
	if err != nil {
		return nil, err
	}
	return download{body}, nil
}

func fleetPath(env, fleet string) string {
	return "/v1/envs/" + url.PathEscape(env) + "/fleets/" + url.PathEscape(fleet)
}

// upload sends the archive of a room's files, and returns its id.
func (f *frontEnd) upload(ctx context.Context, env, fleet, name string) (id string, err error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	ctx, cancel := context.WithTimeout(ctx, launchLimit)
	defer cancel()
	body, err := f.send(ctx, http.MethodPost, fleetPath(env, fleet)+"/saves", file)
	if err != nil {
		return "", err
	}
	defer body.Close()
	var stored api.Build
	if err := json.NewDecoder(body).Decode(&stored); err != nil {
		return "", api.ErrUnavailable.Errorf("the answer cannot be read: %v", err)
	}
	return stored.ID, nil
}

// download tells a connection that broke from an archive that is cut short.
type download struct{ io.ReadCloser }

func (d download) Read(into []byte) (int, error) {
	n, err := d.ReadCloser.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		err = api.ErrUnavailable.Errorf("the download broke off: %v", err)
	}
	return n, err
}

func (f *frontEnd) post(ctx context.Context, limit time.Duration, verb string, request, reply any) error {
	sent := encode(request)
	ctx, cancel := context.WithTimeout(ctx, limit+time.Duration(len(sent)/slowestLink)*time.Second)
	defer cancel()
	body, err := f.send(ctx, http.MethodPost, "/v1/machines/"+f.machine.ID+"/"+verb, bytes.NewReader(sent))
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err == nil && reply != nil {
		err = json.Unmarshal(text, reply)
	}
	if err != nil {
		return api.ErrUnavailable.Errorf("the answer cannot be read: %v", err)
	}
	return nil
}

func (f *frontEnd) send(ctx context.Context, method, path string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, f.url+path, body)
	if err != nil {
		return nil, api.ErrInvalidRequest.Errorf("%v", err)
	}
	request.Header.Set("Authorization", "Bearer "+f.key)
	request.Header.Set(agentapi.TokenHeader, f.machine.Token)
	if _, isJSON := body.(*bytes.Reader); isJSON {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, api.ErrUnavailable.Errorf("usher did not answer: %v", err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, f.refusal(response)
}

func (f *frontEnd) refusal(response *http.Response) error {
	refusal := new(api.Error)
	if json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(refusal) == nil && refusal.Code != "" {
		// A gateway may quote the request's headers.
		refusal.Message = strings.NewReplacer(f.key, "[key]", f.machine.Token, "[token]").Replace(refusal.Message)
		return refusal
	}
	code, status := api.ErrInvalidRequest, response.StatusCode
	if status >= http.StatusInternalServerError || status == http.StatusRequestTimeout || status == http.StatusTooManyRequests {
		code = api.ErrUnavailable
	}
	return code.Errorf("the answer %d %s is not usher's; check --url and any proxy", status, http.StatusText(status))
}

// transient says whether the same call may succeed later.
func transient(err error) bool {
	return errors.Is(err, api.ErrUnavailable) || errors.Is(err, api.ErrRateLimited) || errors.Is(err, api.ErrInternal)
}

func advice(err error) string {
	if errors.Is(err, api.ErrUnauthorized) || errors.Is(err, api.ErrForbidden) {
		return "; give it a key from 'usher keys create --role agent'"
	}
	return ""
}
