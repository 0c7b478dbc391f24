package server

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/registry/api"
)

const (
	adminKey = "the-admin-key-of-these-tests"
	env      = "/v1/envs/dev"
	fleet    = env + "/fleets/arena"
	oneRoom  = `{"instance":"pod","region":"eu","rooms":[{"name":"m","session":"s","capacity":8,"players":["p1"]}]}`
)

var spec = sync.OnceValue(func() *openapi3.T {
	doc, err := openapi3.NewLoader().LoadFromFile("../../docs/openapi.yaml")
	if err == nil {
		err = doc.Validate(context.Background())
	}
	if err != nil {
		panic(err)
	}
	// Clients must expect new fields, but a reply with one that is not documented fails here.
	for _, schema := range doc.Components.Schemas {
		if len(schema.Value.Properties) > 0 && schema.Value.AdditionalProperties.Has == nil {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	return doc
})

type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// front is a front end on a port of its own. It holds every reply against docs/openapi.yaml.
type front struct {
	*Server
	t      *testing.T
	log    *logBuffer
	client *http.Client
	stop   func()
}

func startFront(t *testing.T, config Config) *front {
	t.Helper()
	f := &front{t: t, log: new(logBuffer), client: &http.Client{Timeout: time.Minute, Transport: &http.Transport{}}}
	config.Listen, config.AdminKey, config.Log = cmp.Or(config.Listen, "127.0.0.1:0"), adminKey, zerolog.New(f.log)
	var err error
	if f.Server, err = Start(t.Context(), config); err != nil {
		t.Fatal(err)
	}
	f.stop = sync.OnceFunc(func() {
		f.client.CloseIdleConnections()
		if err := f.Stop(context.Background()); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(f.stop)
	return f
}

type answer struct {
	t      *testing.T
	what   string
	status int
	header http.Header
	body   []byte
}

// as sends "METHOD path" with a key, a body, and header names and values.
func (f *front) as(key, line, body string, headers ...string) answer {
	f.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequest(method, f.URL+path, strings.NewReader(body))
	if err != nil {
		f.t.Fatal(err)
	}
	if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := f.client.Do(request)
	if err != nil {
		f.t.Fatal(err)
	}
	defer response.Body.Close()
	a := answer{t: f.t, what: line, status: response.StatusCode, header: response.Header}
	if a.body, err = io.ReadAll(response.Body); err != nil {
		f.t.Fatal(err)
	}
	if route := documented(request); route != nil {
		err := openapi3filter.ValidateResponse(f.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
			Status:                 a.status, Header: a.header, Body: io.NopCloser(bytes.NewReader(a.body)),
			Options: &openapi3filter.Options{IncludeResponseStatus: true},
		})
		if err != nil {
			f.t.Fatalf("%s: the reply %d %s is not as documented: %v", line, a.status, a.body, err)
		}
	}
	return a
}

func documented(request *http.Request) *routers.Route {
	segments := strings.Split(request.URL.EscapedPath(), "/")
	for path, item := range spec().Paths.Map() {
		want := strings.Split(path, "/")
		fits := len(want) == len(segments) && item.GetOperation(request.Method) != nil
		for i := 1; fits && i < len(want); i++ {
			fits = want[i] == segments[i] || want[i][0] == '{'
		}
		if fits {
			return &routers.Route{Spec: spec(), Path: path, PathItem: item, Method: request.Method, Operation: item.GetOperation(request.Method)}
		}
	}
	return nil
}

func (f *front) do(line, body string, headers ...string) answer {
	f.t.Helper()
	return f.as(adminKey, line, body, headers...)
}

func (f *front) newKey(request api.KeyRequest) api.Key {
	f.t.Helper()
	body, _ := json.Marshal(request)
	return decode[api.Key](f.do("POST /v1/keys", string(body)).is(201))
}

// is checks the status, and that the body has each text.
func (a answer) is(status int, texts ...string) answer {
	a.t.Helper()
	if a.status != status {
		a.t.Fatalf("%.100s: got %d %s, want %d", a.what, a.status, a.body, status)
	}
	for _, text := range texts {
		if !a.has(text) {
			a.t.Fatalf("%.100s: %s lacks %s", a.what, a.body, text)
		}
	}
	return a
}

func (a answer) has(text string) bool { return bytes.Contains(a.body, []byte(text)) }

func decode[T any](a answer) (value T) {
	a.t.Helper()
	if err := json.Unmarshal(a.body, &value); err != nil {
		a.t.Fatalf("%s: %v in %s", a.what, err, a.body)
	}
	return value
}
