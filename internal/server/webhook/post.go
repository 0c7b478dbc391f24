package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/goccy/go-json"

	"github.com/usher-rooms/usher/internal/wire/endpoint"
	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	postTimeout = 10 * time.Second
	// longestReply is how much of a reply is read, to use its connection again.
	longestReply = 64 << 10
)

// newClient returns a client that goes to the URL's host and nowhere else: it
// takes no proxy from the environment, and follows no redirect.
func newClient(allowPrivate bool) *http.Client {
	dialer := new(net.Dialer)
	if !allowPrivate {
		// This sees the very address that is dialled, whatever DNS said before.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(address); err != nil || !endpoint.IsPublic(target.Addr()) {
				return endpoint.ErrPrivate
			}
			return nil
		}
	}
	dialer.Timeout = postTimeout
	return &http.Client{
		Timeout:       postTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSHandshakeTimeout:    postTimeout,
			MaxIdleConnsPerHost:    2 * widest,
			IdleConnTimeout:        30 * time.Second,
			MaxResponseHeaderBytes: longestReply,
			DisableCompression:     true,
		},
	}
}

// post makes one attempt to deliver an event. Its error may be shown to any viewer.
func post(ctx context.Context, client *http.Client, hook api.Webhook, event api.Event) error {
	body, err := json.MarshalWithOption(event, json.DisableHTMLEscape())
	if err != nil {
		return errors.New("the event cannot be written as JSON")
	}
	body = extrafields.Spread(body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, hook.URL, bytes.NewReader(body))
	if err != nil {
		return errors.New("the URL cannot be used")
	}
	id, now := messageID(event), strconv.FormatInt(time.Now().Unix(), 10)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "usher")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", sign(hook.Secret, id, now, body))

	reply, err := client.Do(request)
	if err != nil {
		return explain(err)
	}
	defer reply.Body.Close()
	_, _ = io.CopyN(io.Discard, reply.Body, longestReply) // only the status counts
	if reply.StatusCode/100 != 2 {
		return refusalOf(reply)
	}
	return nil
}

// messageID tells an event from those of other fleets. The fleet is hashed
// because its name may hold a dot, which separates the parts that are signed.
func messageID(event api.Event) string {
	fleet := sha256.Sum256([]byte(event.Env + "/" + event.Fleet))
	id := fmt.Sprintf("msg_%x_%s", fleet[:10], event.ID)
	if event.Type == api.EventsLost {
		// It has the id of a dropped event, which the receiver may have seen.
		return id + "_lost"
	}
	return id
}

func sign(secret, id, timestamp string, body []byte) string {
	var signatures []string
	for _, key := range endpoint.Keys(secret) {
		mac := hmac.New(sha256.New, key)
		fmt.Fprintf(mac, "%s.%s.%s", id, timestamp, body)
		signatures = append(signatures, "v1,"+base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	}
	return strings.Join(signatures, " ")
}

// explain words a failed request anew. The client's own errors quote the URL
// and the receiver's bytes, and either may hold a secret.
func explain(err error) error {
	if errors.Is(err, endpoint.ErrPrivate) {
		return endpoint.ErrPrivate
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host's name cannot be resolved")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("the receiver's TLS certificate is expired, for another name, or from an unknown authority")
	}
	if os.IsTimeout(err) {
		return fmt.Errorf("the receiver did not answer within %v", postTimeout)
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("the receiver cannot be reached: %w", cause)
	}
	return errors.New("the receiver closed the connection, or does not speak the URL's protocol")
}
