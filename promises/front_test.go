package promises

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/client"
)

const adminKey = "the-admin-key-of-the-samples"

// front is a front end whose clock can be stopped, so that a sample opens at the moment when it was written.
type front struct {
	*testing.T
	*client.Client
	server    *server.Server
	stoppedAt atomic.Int64
}

func startFront(t *testing.T, config server.Config, stoppedAt int64) *front {
	t.Helper()
	f := &front{T: t}
	f.stoppedAt.Store(stoppedAt)
	config.Listen, config.AdminKey, config.Hathora.Env, config.Hathora.MaxProcesses = "127.0.0.1:0", adminKey, "dev", 10
	config.Clock = func() time.Time {
		if at := f.stoppedAt.Load(); at != 0 {
			return time.UnixMilli(at)
		}
		return time.Now()
	}
	f.server = must.Get(server.Start(t.Context(), config))
	f.Client = must.Get(client.New(client.Options{URL: f.server.URL, Key: adminKey}))
	t.Cleanup(f.stop)
	return f
}

// openAt stops a store's clock too, since opening one applies some deadlines.
func openAt(t *testing.T, url string, at int64) *store.Store {
	return must.Get(store.Open(t.Context(), store.Options{URL: url, Clock: func() time.Time { return time.UnixMilli(at) }}))
}

func (f *front) stop() {
	if f.server != nil {
		f.server.Stop(context.Background())
		f.server = nil
	}
}

// ask returns the reply to a request that must succeed: its JSON, or else its bytes.
func (f *front) ask(key, method, path, body string) (reply any) {
	f.Helper()
	request := must.Get(http.NewRequest(method, f.server.URL+path, bytes.NewBufferString(body)))
	request.Header.Set("Authorization", "Bearer "+key)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	text := must.Get(io.ReadAll(response.Body))
	if response.StatusCode >= 300 {
		f.Fatalf("%s %s: %d %s", method, path, response.StatusCode, text)
	}
	if json.Unmarshal(text, &reply) != nil {
		return fmt.Sprintf("%x", text)
	}
	return reply
}

// answers are what the front end that wrote a sample said at its last moment.
type answers struct {
	At int64
	// Replies are by path.
	Replies map[string]any
	// Keys and Ticket were made for the sample, and open nothing else.
	Keys   map[string]string
	Ticket string
	// Process was running when its agent stopped, and has since exited with code 7.
	Process string
}

// lacks says where a reply falls short of the one wanted. It may have more fields and items.
func lacks(got, want any) string {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			if lack := lacks(fields[name], value); lack != "" {
				return name + ": " + lack
			}
		}
	case []any:
		items, _ := got.([]any)
		for i, value := range want {
			if !slices.ContainsFunc(items, func(item any) bool { return lacks(item, value) == "" }) {
				return fmt.Sprintf("item %d, %v, is not among %v", i, value, items)
			}
		}
	default:
		if got != want {
			return fmt.Sprintf("got %v, want %v", got, want)
		}
	}
	return ""
}

// swapInFiles replaces a text in each JSON file under a folder. An agent's records hold that folder's path.
func swapInFiles(dir, from, to string) {
	check(filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".json" {
			return err
		}
		return os.WriteFile(path, bytes.ReplaceAll(must.Get(os.ReadFile(path)), []byte(from), []byte(to)), 0o600)
	}))
}

const agentFolder = "/var/lib/usher-agent"

func check(err error) {
	if err != nil {
		panic(err)
	}
}
