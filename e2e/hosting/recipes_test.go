//go:build linux

package hosting

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
	"github.com/usher-rooms/usher/registry/api"
)

// recipe returns a reader on a machine with one of Debian's servers, and the manual's commands for that, kept to loopback.
func recipe(t *testing.T, program, text, onLoopback string) (*reader, string) {
	if _, err := os.Stat(program); err != nil {
		testenv.Missing(t, filepath.Base(program), err)
	}
	commands := commandsWith(t, program)
	if !strings.Contains(commands, text) {
		t.Fatalf("the recipe no longer has %q", text)
	}
	return newReader(t, api.RuntimeProcess), strings.Replace(commands, text, onLoopback, 1)
}

func (r *reader) roomOf(fleet, name string, wanted func(api.Room) bool) api.Room {
	r.t.Helper()
	return await(r.studio, "the room", func() (api.Room, error) { return r.admin.Room(r.ctx, fleet, name) }, wanted)
}

func isActive(room api.Room) bool { return room.Status == api.StatusActive }

func TestOpenArenaPlaysItsRoomsMapIsCountedAndFailsATrial(t *testing.T) {
	r, commands := recipe(t, "/usr/games/openarena-server", "+set dedicated 1", "+set dedicated 1 +set net_ip 127.0.0.1")
	shell := r.shell(commands)
	r.expect(shell, "Version 1 of openarena is current")
	room := r.roomOf("openarena", "first", isActive)
	testenv.Eventually(t, "the map in the log", func() bool {
		log, _ := r.shell("usher logs openarena/first").Wait()
		return strings.Contains(log, "map: oa_dm3")
	})

	must.Do(t, r.admin.Console(r.ctx, "openarena", "first", "addbot sarge"))
	joinQuake3(r.dial(room), "ada")
	r.roomOf("openarena", "first", func(room api.Room) bool { return room.Players == 1 })
	must.Do(t, r.admin.RemovePlayer(r.ctx, "openarena", "first", "ada"))
	r.roomOf("openarena", "first", func(room api.Room) bool { return room.Players == 0 })

	deploy, _, _ := strings.Cut(commands, "usher rooms")
	mistyped := strings.NewReplacer("oa_dm1", "oa_mistyped", "--start-timeout 20s", "--start-timeout 3s").Replace(deploy)
	if said, code := r.shell(mistyped).Wait(); code != 1 || !strings.Contains(said, "version 2 of openarena failed") {
		t.Errorf("exit code %d after:\n%s", code, said)
	}
	r.roomOf("openarena", "first", isActive)
}

func TestTeeworldsGetsItsPortThroughATemplate(t *testing.T) {
	r, commands := recipe(t, "/usr/games/teeworlds-server", "sv_register 0", "sv_register 0\nbindaddr 127.0.0.1")
	r.expect(r.shell(commands), "Version 1 of teeworlds is current")
	room := r.roomOf("teeworlds", "first", isActive)
	r.expect(r.shell("usher logs teeworlds/first"), "server name is 'first'")

	// A client begins by asking for a token, in a packet that is padded against reflection.
	p, answer := r.dial(room), make([]byte, 100)
	p.conn.SetDeadline(time.Now().Add(time.Minute))
	p.conn.Write(append([]byte("\x04\x00\x00\xff\xff\xff\xff\x05mine"), make([]byte, 512)...))
	if n, err := p.conn.Read(answer); !bytes.Contains(answer[:n], []byte("mine\x05")) {
		t.Errorf("it answered %q (%v)", answer[:n], err)
	}
}

func TestMinetestRoomsKeepTheirOwnWorldsAndOneWakesOnAnotherMachine(t *testing.T) {
	config := filepath.Join(binaries, "minetest.conf")
	must.Do(t, os.WriteFile(config, []byte("bind_address = 127.0.0.1\nipv6_server = false\nserver_announce = false\n"), 0o644))
	r, commands := recipe(t, "/usr/lib/minetest/minetestserver", "--port {port}", "--port {port} --config "+config)
	// Each new world has a seed, which the server draws from the second in which it starts.
	r.expect(r.shell(strings.ReplaceAll(commands, "usher rooms create", "sleep 1; usher rooms create")), "Version 1 of minetest is current")
	seedOf := func(agentDir, name string) (seed string) {
		file := filepath.Join(agentDir, "processes", r.roomOf("minetest", name, isActive).Instance, "work/world/map_meta.txt")
		testenv.Eventually(t, "a seed in "+file, func() bool {
			text, _ := os.ReadFile(file)
			seed = string(regexp.MustCompile(`(?m)^seed = \d+\n`).Find(text))
			return seed != ""
		})
		return seed
	}
	first := r.agents[0]
	alice := seedOf(first.dir, "alice")
	if bob := seedOf(first.dir, "bob"); bob == alice {
		t.Fatalf("both worlds have the %s", bob)
	}

	key := must.Get(r.admin.CreateKey(r.ctx, api.KeyRequest{Name: "second", Role: api.RoleAgent})).Key
	second := r.startAgent("--key", key)
	r.expect(r.shell("usher machines drain " + first.id))
	r.expect(r.shell(commandsWith(t, "usher rooms suspend minetest")), `udp 127\.0\.0\.1:\d+`)
	if woken := seedOf(second.dir, "alice"); woken != alice {
		t.Errorf("the world had the %s, and woke with the %s", alice, woken)
	}
}
