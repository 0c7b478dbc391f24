package certs

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/testing/testenv"
)

func TestRenewedPairIsServedOnlyOnceItIsWhole(t *testing.T) {
	old, renewed := testenv.SelfSigned(t), testenv.SelfSigned(t)
	var logged strings.Builder
	p := &pair{certFile: old.CertFile, keyFile: old.KeyFile, log: zerolog.New(&logged)}
	now := time.Now()
	serves := func(when string, want testenv.Certificate) {
		t.Helper()
		if now = now.Add(checkEvery); !p.current(now).Leaf.Equal(want.Leaf) {
			t.Fatalf("%s, the other certificate is served", when)
		}
	}
	serves("at first", old)

	os.Rename(renewed.CertFile, old.CertFile)
	serves("with the old key", old)
	serves("with the old key still", old)
	if strings.Count(logged.String(), "cannot be reloaded") != 1 {
		t.Errorf("want one complaint: %s", &logged)
	}
	os.Remove(old.KeyFile)
	serves("with no key", old)
	os.Rename(renewed.KeyFile, old.KeyFile)
	serves("with both files", renewed)
}

func TestLoadNamesTheFileThatIsWrong(t *testing.T) {
	one, other := testenv.SelfSigned(t), testenv.SelfSigned(t)
	for _, key := range []string{other.KeyFile, one.KeyFile + ".missing", os.DevNull} {
		if _, err := Load(one.CertFile, key, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("with %s: %v", key, err)
		}
	}
}
