package cluster

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// listen serves the agents' protocol to the sidecars, each for its own process alone.
func (c *Cluster) listen(ctx context.Context) (io.Closer, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.config.SidecarListen)
	if err != nil {
		return nil, fmt.Errorf("--sidecar-listen: %w", err)
	}
	if c.config.SidecarURL == "" {
		server, _ := url.Parse(c.host) // it has been called
		host, err := agent.HostTowards(ctx, server)
		if err != nil || agent.IsLoopback(host) {
			return nil, errors.Join(errors.New("give --sidecar-url: this agent's address for the pods, which is not known from the cluster's"), listener.Close())
		}
		c.config.SidecarURL = "http://" + net.JoinHostPort(host, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	mux, quiet := http.NewServeMux(), log.New(io.Discard, "", 0)
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET "+agent.HostPath, c.forSidecar(c.tellHost))
	mux.Handle("POST /v1/machines/{machine}/report", c.forSidecar(c.takeReport))
	mux.Handle("POST /v1/machines/{machine}/poll", c.forSidecar(c.takePoll))
	mux.Handle("POST /v1/machines/{machine}/logs", c.forSidecar(c.takeAnswer))
	mux.Handle("GET /v1/envs/{env}/fleets/{fleet}/builds/{id}", c.forSidecar(func(r *http.Request, p *pod) (any, error) {
		return c.usher.Send(r.Context(), r.Method, p.env, p.fleet, "/builds/"+url.PathEscape(r.PathValue("id")), nil)
	}))
	mux.Handle("POST /v1/envs/{env}/fleets/{fleet}/saves", c.forSidecar(func(r *http.Request, p *pod) (any, error) {
		return c.usher.Send(r.Context(), r.Method, p.env, p.fleet, "/saves", r.Body)
	}))
	// Pods cannot reach a front end on this machine's loopback. Only they learn the path, so it stays closed to the rest of the network.
	if usher, _ := url.Parse(c.config.URL); c.config.ProcessURL == "" && agent.IsLoopback(usher.Hostname()) {
		path := "/" + c.tokenOf("usher")
		c.config.ProcessURL = strings.TrimRight(c.config.SidecarURL, "/") + path
		mux.Handle(path+"/", http.StripPrefix(path, &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(usher) }, FlushInterval: -1, ErrorLog: quiet}))
	}
	c.config.ProcessURL = cmp.Or(c.config.ProcessURL, c.config.URL)
	server := &http.Server{Handler: mux, ReadHeaderTimeout: callLimit, IdleTimeout: 2 * time.Minute, ErrorLog: quiet}
	go server.Serve(listener) //nolint:errcheck // it ends when it is closed
	return server, nil
}

// tokenOf returns a sidecar's key. Every copy of the agent can work it out.
func (c *Cluster) tokenOf(process string) string {
	mac := hmac.New(sha256.New, []byte(c.token))
	mac.Write([]byte(process))
	return process + "." + hex.EncodeToString(mac.Sum(nil))
}

// forSidecar answers with JSON, or with a stream.
func (c *Cluster) forSidecar(handle func(*http.Request, *pod) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
		process, _, _ := strings.Cut(token, ".")
		var p *pod
		var reply any
		var err error = api.ErrUnauthorized.Errorf("this is not the key of a pod's sidecar")
		if hmac.Equal([]byte(token), []byte(c.tokenOf(process))) {
			err = api.ErrUnavailable.Errorf("the cluster has no such pod")
			c.locked(func() {
				if p = c.pods[process]; p != nil {
					p.heardAt = time.Now()
				}
			})
		}
		if p != nil {
			reply, err = handle(r, p)
		}
		if refusal, refused := errors.AsType[*api.Error](err); refused {
			w.WriteHeader(http.StatusBadGateway)
			reply = refusal
		}
		if stream, is := reply.(io.ReadCloser); !is {
			_ = json.NewEncoder(w).Encode(reply) // the sidecar asks again
		} else if _, err := io.Copy(w, stream); errors.Join(err, stream.Close()) != nil {
			panic(http.ErrAbortHandler) // or a download that broke off would look whole
		}
	}
}

func read(r *http.Request, into any) error {
	return limits.Field("body", json.NewDecoder(io.LimitReader(r.Body, limits.Body)).Decode(into))
}

func (c *Cluster) tellHost(_ *http.Request, p *pod) (any, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// The game's variables are read from this note.
	if p.object == nil || p.object.Annotations[hostNote] == "" {
		wait.Wake(p.changed)
		return nil, api.ErrUnavailable.Errorf("the pod's node has no address yet")
	}
	return p.object.Annotations[hostNote], nil
}

func (c *Cluster) takeReport(r *http.Request, p *pod) (any, error) {
	var report agentapi.Report
	if err := read(r, &report); err != nil || len(report.Processes) != 1 {
		return agentapi.ReportReply{}, err
	}
	ruling, err := c.relay(r.Context(), p, report.Processes[0])
	return agentapi.ReportReply{Processes: []agentapi.Ruling{ruling}}, err
}

func (c *Cluster) takePoll(r *http.Request, p *pod) (any, error) {
	var poll agentapi.Poll
	var reply agentapi.Orders
	if err := read(r, &poll); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(r.Context(), time.Duration(min(poll.WaitMS, agentapi.LongestPollMS))*time.Millisecond)
	defer cancel()
	c.locked(func() {
		p.orders = slices.DeleteFunc(p.orders, func(order agentapi.Order) bool { return slices.Contains(poll.Done, order.ID) })
	})
	for wait.Wake(p.obeyed); ; {
		if c.locked(func() { reply.Orders = slices.Clone(p.orders) }); len(reply.Orders) > 0 || !wait.ForOr(ctx, time.Second, p.ordered) {
			return reply, nil
		}
	}
}

// takeAnswer passes on whether a line was written to the console.
func (c *Cluster) takeAnswer(r *http.Request, p *pod) (any, error) {
	var answer agentapi.LogChunk
	err, asked := read(r, &answer), false
	if c.locked(func() { asked = slices.Contains(p.lines, answer.Order) }); err != nil || !asked {
		return nil, err
	}
	return nil, c.usher.SendLogs(r.Context(), agentapi.LogChunk{Order: answer.Order, Refusal: answer.Refusal})
}
