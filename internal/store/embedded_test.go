package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func openKept(t must.T, dir string) *Store {
	t.Helper()
	s, err := Open(context.Background(), Options{DataDir: dir})
	must.Do(t, err)
	return s
}

// crash ends a store with no last snapshot.
func crash(t must.T, s *Store) {
	k := s.embedded.persister
	k.mu.Lock()
	k.changed = false
	k.mu.Unlock()
	must.Do(t, s.Close())
}

func journalOf(t must.T, dir string) []byte {
	data, err := os.ReadFile(filepath.Join(journalDir(dir), "journal"))
	must.Do(t, err)
	return data
}

// contents reads a store through its connection, and so shares no code with the snapshot.
func contents(t must.T, s *Store) string {
	ctx := context.Background()
	var out strings.Builder
	keys, err := s.client.Keys(ctx, "*").Result()
	must.Do(t, err)
	for _, key := range slices.Sorted(slices.Values(keys)) {
		kind := s.client.Type(ctx, key).Val()
		value, err := s.client.Do(ctx, map[string][]any{
			"string": {"get", key}, "hash": {"hgetall", key}, "list": {"lrange", key, 0, -1},
			"zset": {"zrange", key, 0, -1, "withscores"}, "stream": {"xrange", key, "-", "+"},
		}[kind]...).Result()
		must.Do(t, err)
		fmt.Fprintf(&out, "%s %s %q\n", key, kind, value)
	}
	return out.String()
}

// runAll is a script that runs the commands in its arguments, each after its number of words.
const runAll = `local at = 1
while ARGV[at] do
  redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  at = at + ARGV[at] + 1
end
return 1`

func drawWrite(t *rapid.T) []any {
	key := func(names ...string) string { return "usher:{dev/a}:" + rapid.SampledFrom(names).Draw(t, "key") }
	word := func() string {
		return rapid.SampledFrom([]string{"a", "b", "*", "7", "\x00\xff\r\n", "alive_until"}).Draw(t, "word")
	}
	number := func() string {
		return rapid.SampledFrom([]string{"0", "-3", "100000000", "1767323045001", "0.1"}).Draw(t, "number")
	}
	// A key of the wrong type makes a script fail halfway.
	hash, sorted := key("meta", "beats", "rooms", "rooms", "marks"), key("fresh", "due")
	name := rapid.SampledFrom(journaled).Draw(t, "command")
	switch name {
	case "HSET":
		return []any{name, hash, word(), word(), word(), ""}
	case "HDEL":
		return []any{name, hash, word()}
	case "HINCRBY":
		return []any{name, hash, "total", rapid.IntRange(-2, 2).Draw(t, "amount")}
	case "ZADD":
		return []any{name, sorted, number(), word(), number(), word()}
	case "ZREM":
		return []any{name, sorted, word()}
	case "SET":
		return []any{name, key("format"), word()}
	case "DEL", "UNLINK":
		return []any{name, key("meta", "beats", "fresh", "format", "marks", "events"), key("due", "none")}
	case "RENAME":
		return []any{name, key("rooms", "due", "events", "marks"), key("beats", "fresh", "format")}
	case "RPUSH":
		return []any{name, key("marks"), word(), word()}
	case "LPOP":
		return []any{name, key("marks")}
	case "XADD":
		if rapid.Bool().Draw(t, "own id") {
			return []any{name, key("events"), "5-" + strconv.Itoa(rapid.IntRange(0, 9).Draw(t, "id")), word(), word()}
		}
		return []any{name, key("events"), "MAXLEN", "~", 3, "*", word(), word()}
	case "XTRIM":
		return []any{name, key("events"), "MAXLEN", 1}
	}
	t.Fatalf("this test must learn %s", name)
	return nil
}

func TestStoreIsTheSameAfterReopening(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		dir, err := os.MkdirTemp(root, "")
		must.Do(t, err)
		s := openKept(t, dir)
		defer func() { crash(t, s) }()
		for range rapid.IntRange(1, 2).Draw(t, "runs") {
			// kept is the store after the last script that reached the file.
			kept, size := contents(t, s), len(journalOf(t, dir))
			for _, script := range rapid.SliceOfN(rapid.SliceOfN(rapid.Custom(drawWrite), 1, 3), 5, 20).Draw(t, "scripts") {
				var args []any
				for _, command := range script {
					args = append(append(args, len(command)), command...)
				}
				s.client.Eval(context.Background(), runAll, nil, args...)
				if now := len(journalOf(t, dir)); now != size || len(s.embedded.persister.clocks) == 0 {
					kept, size = contents(t, s), now
				}
			}
			if rapid.Bool().Draw(t, "crash") {
				crash(t, s)
			} else {
				kept = contents(t, s)
				must.Do(t, s.Close())
			}
			s = openKept(t, dir)
			if got := contents(t, s); got != kept {
				t.Fatalf("it was\n%s\nand is\n%s", kept, got)
			}
		}
	})
}

func TestJournalKnowsEveryCommandOfTheScripts(t *testing.T) {
	s := openKept(t, t.TempDir())
	defer s.Close()
	memory := s.embedded.persister.memory
	scripts, _ := filepath.Glob("../../lua/*/*.lua")
	parts, _ := filepath.Glob("../../lua/*/lib/*.lua")
	// A command is a word in capitals anywhere, or any word that is called.
	words, writes := regexp.MustCompile(`"([A-Z_]+)"|call\(\s*"(\w+)"`), 0
	for _, file := range append(scripts, parts...) {
		source, err := os.ReadFile(file)
		must.Do(t, err)
		for _, found := range words.FindAllStringSubmatch(string(source), -1) {
			name := strings.ToUpper(found[1] + found[2])
			if slices.Contains(journaled, name) {
				writes++
			} else if memory.server.IsRegisteredCommand(name) && !memory.writesNothing(name) {
				t.Errorf("%s uses %s, which the journal does not know", file, name)
			}
		}
	}
	if writes == 0 {
		t.Error("no script was read")
	}
	err := s.client.Eval(t.Context(), runAll, nil, 3, "SADD", "set", "a").Err()
	if !strings.Contains(fmt.Sprint(err), "does not know the command SADD") || contents(t, s) != "" {
		t.Errorf("a write that it does not know gave %v", err)
	}
}

func TestJournalThatHasGrownIsReplacedByASnapshot(t *testing.T) {
	dir, mib := t.TempDir(), strings.Repeat("x", 1<<20)
	s := openKept(t, dir)
	for i := range 10 {
		must.Do(t, s.client.HSet(t.Context(), "hash", "large", mib, i, "small").Err())
	}
	before := contents(t, s)
	crash(t, s)
	s = openKept(t, dir)
	defer s.Close()
	if size := len(journalOf(t, dir)); size > 6<<20 || contents(t, s) != before {
		t.Errorf("the file has %d bytes, and the store %d fields", size, s.client.HLen(t.Context(), "hash").Val())
	}
}

func TestFolderWithANewerLayoutIsRefusedAndKept(t *testing.T) {
	dir := t.TempDir()
	s := openKept(t, dir)
	must.Do(t, s.client.Set(t.Context(), "usher:{global}:format", 3, 0).Err())
	crash(t, s)
	before := journalOf(t, dir)
	_, err := Open(t.Context(), Options{DataDir: dir})
	if !strings.Contains(fmt.Sprint(err), "run a later usher") || !bytes.Equal(journalOf(t, dir), before) {
		t.Fatal(errors.Join(errors.New("want a refusal, and the file as it was"), err))
	}
}
