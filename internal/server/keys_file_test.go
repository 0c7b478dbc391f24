package server

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

func TestEachKeyAddedToAFileAtOnceIsInIt(t *testing.T) {
	t.Parallel()
	path, keys := filepath.Join(t.TempDir(), "keys.json"), make([]string, 24)
	var adding sync.WaitGroup
	for i := range keys {
		adding.Go(func() {
			var err error
			if keys[i], err = auth.AddToFile(path, api.KeyRequest{Name: fmt.Sprint("k", i), Role: "viewer"}); err != nil {
				t.Error(err)
			}
		})
	}
	adding.Wait()
	f := startFront(t, Config{KeysFile: path})
	for _, key := range keys {
		f.as(key, "GET /v1/envs", "").is(200)
	}
}

func keyEntry(secret string) string {
	return fmt.Sprintf(`{"name": %q, "role": "viewer", "sha256": "%x"}`, secret, sha256.Sum256([]byte(secret)))
}

func writeKeysFile(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKeyStopsWorkingWhenItLeavesTheFileInAnyWay(t *testing.T) {
	t.Parallel()
	path := writeKeysFile(t, filepath.Join(t.TempDir(), "keys.json"), `{"keys": [`+keyEntry("stays")+`, `+keyEntry("goes")+`]}`)
	f := startFront(t, Config{KeysFile: path})
	becomes := func(key string, status int) {
		t.Helper()
		testenv.Eventually(t, fmt.Sprint(key, " to get ", status), func() bool { return f.as(key, "GET /v1/envs", "").status == status })
	}
	becomes("goes", 200)
	// The edit that took one key out also broke the file.
	writeKeysFile(t, path, `{"keys": [`+keyEntry("stays"))
	becomes("goes", 401)
	f.as("stays", "GET /v1/envs", "").is(200)

	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	becomes("stays", 401)
	writeKeysFile(t, path, `{"keys": [`+keyEntry("goes")+`]}`)
	becomes("goes", 200)
}

func TestKeysFileIsReadAsPeopleAndWindowsWriteIt(t *testing.T) {
	t.Parallel()
	clean := "{\n  \"version\": 1,\n  \"keys\": [" + keyEntry("k") + "]\n}\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte("k")))
	for _, text := range []string{
		"\ufeff" + clean, utf16, strings.ReplaceAll(clean, "\n", "\r\n"), strings.Replace(clean, hash, strings.ToUpper(hash), 1),
		strings.NewReplacer(`"version"`, `"Version"`, `"keys"`, `"Keys"`, `"role": "viewer"`, `"Role": "Viewer"`, `"sha256"`, `"SHA256"`).Replace(clean),
	} {
		f := startFront(t, Config{KeysFile: writeKeysFile(t, filepath.Join(t.TempDir(), "keys.json"), text)})
		f.as("k", "GET /v1/envs", "").is(200)
	}
}
