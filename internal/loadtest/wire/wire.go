// Package wire sends HTTP/1.1 requests on kept-alive connections, and allocates nothing for one that succeeds.
package wire

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// The codes of failures for which usher sent none.
const (
	ErrTimeout     api.Code = "timeout"
	ErrConnection  api.Code = "connection"
	ErrInterrupted api.Code = "interrupted"
	ErrBadReply    api.Code = "bad_reply"
)

const (
	mostReplyBytes = 16 << 20
	// A connection that has rested so long may have been closed by the other side, which is no fault.
	rested = time.Second
)

// Target is a front end.
type Target struct {
	address, host, prefix string
	tls                   *tls.Config
	timeout               time.Duration
}

// NewTarget takes an http or https URL. With no config, it trusts what the system does.
func NewTarget(base string, config *tls.Config, timeout time.Duration) (*Target, error) {
	u, err := url.Parse(base)
	if err != nil {
		return nil, err
	}
	t := &Target{host: u.Host, prefix: strings.TrimRight(u.EscapedPath(), "/"), timeout: timeout}
	port := "80"
	if u.Scheme == "https" {
		port, t.tls = "443", cmp.Or(config.Clone(), new(tls.Config))
		t.tls.ServerName = u.Hostname()
	}
	t.address = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port))
	return t, nil
}

// Head is the part of a request that does not depend on its body.
type Head []byte

// Head takes each further header as "Name: value".
func (t *Target) Head(method, path, key string, headers ...string) Head {
	head := fmt.Appendf(nil, "%s %s%s HTTP/1.1\r\nHost: %s\r\n", method, t.prefix, path, t.host)
	if key != "" {
		headers = append(headers, "Authorization: Bearer "+key)
	}
	for _, header := range headers {
		head = append(append(head, header...), "\r\n"...)
	}
	return append(head, "Content-Type: application/json\r\nContent-Length: "...)
}

// Conn is one connection, which is made when it is needed. It is for one goroutine.
type Conn struct {
	target   *Target
	ctx      context.Context
	conn     net.Conn
	tcp      *net.TCPConn
	unwatch  func() bool
	lastUsed time.Time
	reader   *bufio.Reader
	request  []byte
	response fasthttp.Response
}

// Conn returns a connection that is cut when ctx ends.
func (t *Target) Conn(ctx context.Context) *Conn {
	return &Conn{target: t, ctx: ctx, reader: bufio.NewReaderSize(nil, 8<<10)}
}

// Do returns the body of a success, which is good until the next call. Any error is an [*api.Error].
func (c *Conn) Do(head Head, body []byte) ([]byte, error) {
	c.request = strconv.AppendInt(append(c.request[:0], head...), int64(len(body)), 10)
	c.request = append(append(c.request, "\r\n\r\n"...), body...)
	now := time.Now()
	deadline, mayBeClosed := now.Add(c.target.timeout), c.conn != nil && now.Sub(c.lastUsed) >= rested
	c.lastUsed = now
	err := c.exchange(deadline)
	if err != nil && mayBeClosed && time.Now().Before(deadline) {
		c.Drop()
		err = c.exchange(deadline)
	}
	if err != nil || c.response.ConnectionClose() {
		c.Drop()
	}
	switch {
	case err == nil && c.response.StatusCode()/100 == 2:
		return c.response.Body(), nil
	case err == nil:
		return nil, refusal(&c.response)
	case c.ctx.Err() != nil:
		return nil, ErrInterrupted.Errorf("the run ended before the answer came")
	case !time.Now().Before(deadline):
		return nil, ErrTimeout.Errorf("no answer came within %v", c.target.timeout)
	}
	return nil, ErrConnection.Errorf("%v", err)
}

// Call is [Conn.Do] with JSON, for requests that are few. Either value may be nil.
func (c *Conn) Call(head Head, request, reply any) (err error) {
	var body []byte
	if request != nil {
		if body, err = json.Marshal(request); err != nil {
			return err
		}
	}
	if body, err = c.Do(head, body); err == nil && reply != nil && json.Unmarshal(body, reply) != nil {
		return ErrBadReply.Errorf("the answer is not the JSON that usher sends")
	}
	return err
}

func (c *Conn) exchange(deadline time.Time) error {
	if c.conn == nil {
		if err := c.dial(deadline); err != nil {
			return err
		}
	}
	if err := c.conn.SetDeadline(deadline); err != nil {
		return err
	}
	if _, err := c.conn.Write(c.request); err != nil {
		return err
	}
	return c.response.ReadLimitBody(c.reader, mostReplyBytes)
}

func (c *Conn) dial(deadline time.Time) error {
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(c.ctx, "tcp", c.target.address)
	if err != nil {
		return err
	}
	c.conn, c.tcp = conn, conn.(*net.TCPConn)
	c.unwatch = context.AfterFunc(c.ctx, func() { conn.Close() })
	if c.target.tls != nil {
		c.conn = tls.Client(conn, c.target.tls)
	}
	c.reader.Reset(c.conn)
	return nil
}

// Drop resets the connection. Closing it gently would keep its port for a minute, and a storm would run out of ports.
func (c *Conn) Drop() {
	if c.conn != nil {
		c.unwatch()
		_ = c.tcp.SetLinger(0) // it fails only when the connection is closed already
		c.tcp.Close()
		c.conn = nil
	}
}

func refusal(response *fasthttp.Response) error {
	var told api.Error
	if json.Unmarshal(response.Body(), &told) == nil && limits.CheckName(string(told.Code)) == nil {
		return &told
	}
	return api.Code("http_" + strconv.Itoa(response.StatusCode())).Errorf("the answer is not usher's")
}

// CodeOf returns the code of an error, and "" for none.
func CodeOf(err error) api.Code {
	if err == nil {
		return ""
	}
	if code, ok := errors.AsType[api.Code](err); ok {
		return code
	}
	return ErrBadReply
}
