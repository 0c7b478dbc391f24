package store

import (
	"bufio"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/usher-rooms/usher/internal/store/journal"
)

var (
	// journaled are the writes that give the same store when they are run again, and whose
	// kinds of key [memory.snapshot] knows. A store with a data folder refuses any other.
	journaled = []string{"HSET", "HDEL", "HINCRBY", "ZADD", "ZREM", "SET", "DEL", "UNLINK", "RENAME", "RPUSH", "LPOP", "XADD", "XTRIM"}
	// harmless are the commands that write nothing themselves, but which miniredis does not mark so.
	harmless = []string{"EVAL", "EVALSHA", "SCRIPT", "TIME", "PUBLISH", "SUBSCRIBE", "UNSUBSCRIBE", "PING", "HELLO", "INFO"}
)

// memory is miniredis with its writes observed. It serves one caller at a time.
type memory struct {
	redis   *miniredis.Miniredis
	server  *server.Server
	written journal.Record
	// passing is set while the hook runs a write itself, and while the journal is replayed.
	passing bool
}

func newMemory(redis *miniredis.Miniredis) (*memory, error) {
	// Only a first connection starts miniredis without a port.
	conn, err := redis.Dial()
	if err != nil {
		return nil, err
	}
	m := &memory{redis: redis, server: redis.Server()}
	m.server.SetPreHook(m.observe)
	return m, conn.Close()
}

// run returns the reply to a command or script, and the writes that it made, even if it then failed.
func (m *memory) run(peer *server.Peer, command []string) (reply string, written journal.Record) {
	reply = m.dispatch(peer, command)
	written, m.written = m.written, nil
	return reply, written
}

// dispatch runs a command in a peer's name, but keeps the reply from it.
func (m *memory) dispatch(peer *server.Peer, command []string) string {
	var reply strings.Builder
	standIn := server.NewPeer(bufio.NewWriterSize(&reply, 128))
	standIn.Ctx = peer.Ctx
	m.server.Dispatch(standIn, command)
	standIn.Flush()
	peer.Ctx = standIn.Ctx
	return reply.String()
}

func (m *memory) writesNothing(name string) bool {
	return m.server.IsReadOnlyCommand(name) || slices.Contains(harmless, name)
}

// observe is called before each command, those of scripts included.
func (m *memory) observe(peer *server.Peer, name string, args ...string) (done bool) {
	if m.passing || m.writesNothing(name) {
		return false
	}
	if !slices.Contains(journaled, name) {
		peer.WriteError("ERR the embedded store's journal does not know the command " + name)
		return true
	}
	command := append([]string{name}, args...)
	reply := m.pass(peer, command)
	peer.WriteRaw(reply)
	if changedNothing(command, reply) {
		return true
	}
	if name == "XADD" {
		command[placeOfID(command)] = strings.Fields(reply)[1]
	}
	m.written = append(m.written, command)
	return true
}

func (m *memory) pass(peer *server.Peer, command []string) string {
	m.passing = true
	defer func() { m.passing = false }()
	return m.dispatch(peer, command)
}

// placeOfID finds the id in an XADD that was accepted.
func placeOfID(xadd []string) int {
	for at := 2; ; at++ {
		switch strings.ToUpper(xadd[at]) {
		case "NOMKSTREAM":
		case "MAXLEN", "MINID":
			if at++; xadd[at] == "~" || xadd[at] == "=" {
				at++
			}
		default:
			return at
		}
	}
}

func changedNothing(command []string, reply string) bool {
	switch command[0] {
	case "ZADD":
		// This is how scripts ask whether Redis is full (lua/lib/memory.lua).
		if len(command) == 5 && command[2] == "XX" && command[4] == "" {
			return true
		}
	case "HDEL", "ZREM", "DEL", "UNLINK", "XTRIM":
		if reply == ":0\r\n" {
			return true
		}
	}
	return reply[0] == '-' || reply == "$-1\r\n"
}

// replay runs a record's commands again. Its error shows none of their data, which may be secret.
func (m *memory) replay(record journal.Record) error {
	var peer server.Peer
	for i, command := range record {
		if !slices.Contains(journaled, command[0]) || m.pass(&peer, command)[0] == '-' {
			return fmt.Errorf("its command %d is refused", i+1)
		}
	}
	return nil
}

// snapshot yields the commands that make the whole store. No getter can fail for a key of its own type.
func (m *memory) snapshot(yield func(journal.Record) bool) {
	const recordSize = 256
	var record journal.Record
	wanted := true
	add := func(command ...string) {
		if record = append(record, command); len(record) == recordSize {
			wanted, record = wanted && yield(record), nil
		}
	}
	for _, key := range m.redis.Keys() {
		if wanted {
			m.describe(key, add)
		}
	}
	if wanted && len(record) > 0 {
		yield(record)
	}
}

func (m *memory) describe(key string, add func(command ...string)) {
	switch m.redis.Type(key) {
	case "string":
		value, _ := m.redis.Get(key)
		add("SET", key, value)
	case "hash":
		fields, _ := m.redis.HKeys(key)
		for _, field := range fields {
			add("HSET", key, field, m.redis.HGet(key, field))
		}
	case "zset":
		scores, _ := m.redis.SortedSet(key)
		for member, score := range scores {
			add("ZADD", key, strconv.FormatFloat(score, 'f', -1, 64), member)
		}
	case "list":
		items, _ := m.redis.List(key)
		for _, item := range items {
			add("RPUSH", key, item)
		}
	case "stream":
		entries, _ := m.redis.Stream(key)
		for _, entry := range entries {
			add(append([]string{"XADD", key, entry.ID}, entry.Values...)...)
		}
	}
}
