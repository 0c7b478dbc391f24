package relay

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/support/certs"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// rig is one port of a relay, before a server that the test plays.
type rig struct {
	address string
	trust   *tls.Config
	server  *net.TCPListener
	shut    func()
}

// newRig has no limit of time that a test reaches, until change sets one.
func newRig(t *testing.T, change func(*Limits)) *rig {
	limits := Limits{Connections: 10, ConnectionsOfSource: 10, Handshake: time.Hour, HalfClosed: time.Hour, Drain: time.Hour}
	change(&limits)
	c, anyPort := testenv.SelfSigned(t), &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}
	relay := New(must.Get(certs.Load(c.CertFile, c.KeyFile, zerolog.Nop())), limits)
	r := &rig{trust: c.Client(), server: must.Get(net.ListenTCP("tcp", anyPort))}
	t.Cleanup(func() { relay.Close(); r.server.Close() })
	public := must.Get(net.ListenTCP("tcp", anyPort))
	r.address, r.shut = public.Addr().String(), relay.Serve(public, r.server.Addr().(*net.TCPAddr).Port)
	return r
}

func (r *rig) connect(t *testing.T) (player *tls.Conn, server *net.TCPConn) {
	player, server = must.Get(tls.Dial("tcp", r.address, r.trust)), must.Get(r.server.AcceptTCP())
	t.Cleanup(func() { player.Close(); server.Close() })
	return player, server
}

// rest returns what comes until the other side ends or is dropped.
func rest(t *testing.T, conn net.Conn) string {
	t.Helper()
	conn.SetReadDeadline(time.Now().Add(time.Minute))
	text, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection stays open")
	}
	return string(text)
}

func TestEitherSideMayFinishFirstAndStillHearTheOther(t *testing.T) {
	type end interface {
		net.Conn
		CloseWrite() error
	}
	r, long := newRig(t, func(*Limits) {}), strings.Repeat("0123456789", 100_000)
	for _, playerFirst := range []bool{true, false} {
		var first, second end
		if first, second = r.connect(t); !playerFirst {
			first, second = second, first
		}
		for _, way := range [][2]end{{first, second}, {second, first}} {
			go func() {
				io.WriteString(way[0], long)
				way[0].CloseWrite()
			}()
			if got := rest(t, way[1]); got != long {
				t.Fatalf("%d of %d bytes came", len(got), len(long))
			}
		}
	}
}

func TestSilentStrangerIsDroppedAndNeverReachesTheServer(t *testing.T) {
	r := newRig(t, func(l *Limits) { l.Handshake = 50 * time.Millisecond })
	stranger := must.Get(net.Dial("tcp", r.address))
	defer stranger.Close()
	rest(t, stranger)
	r.server.SetDeadline(time.Now().Add(50 * time.Millisecond))
	if _, err := r.server.Accept(); err == nil {
		t.Error("the server got a connection")
	}
}

func TestConnectionPastALimitIsRefusedUntilAStalledOneIsDropped(t *testing.T) {
	for _, limit := range []func(*Limits){func(l *Limits) { l.Connections = 1 }, func(l *Limits) { l.ConnectionsOfSource = 1 }} {
		r := newRig(t, func(l *Limits) { limit(l); l.HalfClosed = 50 * time.Millisecond })
		admitted := func() bool {
			conn, err := tls.Dial("tcp", r.address, r.trust)
			if err == nil {
				conn.Close()
			}
			return err == nil
		}
		player, _ := r.connect(t)
		if admitted() {
			t.Fatal("a second connection got in")
		}
		player.Close() // the server never closes its side
		testenv.Eventually(t, "room for another", admitted)
	}
}

func TestShutPortIsFreeAndStillCarriesTheLastWords(t *testing.T) {
	r := newRig(t, func(*Limits) {})
	player, server := r.connect(t)
	r.shut()
	must.Get(net.Listen("tcp", r.address)).Close()
	io.WriteString(server, "bye")
	server.Close()
	if got := rest(t, player); got != "bye" {
		t.Errorf("got %q", got)
	}
}

func TestShutPortDropsItsConnectionsAfterTheDrain(t *testing.T) {
	r := newRig(t, func(l *Limits) { l.Drain = time.Millisecond })
	player, server := r.connect(t)
	r.shut()
	rest(t, player)
	rest(t, server)
}
