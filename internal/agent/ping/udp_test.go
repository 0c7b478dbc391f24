package ping

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/testing/must"
)

func start(t *testing.T, l limits) (e *Echo, address string) {
	t.Helper()
	e, err := listen("127.0.0.1:0", nil, zerolog.Nop(), l)
	must.Do(t, err)
	t.Cleanup(func() { e.Close() })
	return e, fmt.Sprint("127.0.0.1:", e.Port())
}

// exchange sends packets from one socket, and returns the first n that come back.
func exchange(t *testing.T, address string, n int, packets ...string) (replies []string) {
	t.Helper()
	conn, err := net.Dial("udp", address)
	must.Do(t, err)
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(time.Minute))
	for _, packet := range packets {
		conn.Write([]byte(packet))
	}
	for buffer := make([]byte, 2000); len(replies) < n; {
		size, err := conn.Read(buffer)
		must.Do(t, err)
		replies = append(replies, string(buffer[:size]))
	}
	return replies
}

func TestPacketsOfUpTo64BytesComeBackUnchangedAndLargerOnesNotAtAll(t *testing.T) {
	_, address := start(t, defaultLimits)
	full := strings.Repeat("\x00\xff", 32)
	got := exchange(t, address, 3, "a", full+"x", strings.Repeat("y", 1400), full, "z")
	if got[0] != "a" || got[1] != full || got[2] != "z" {
		t.Fatalf("got %q", got)
	}
}

func TestSameBytesAgainAndAgainMeetADropThatEndsALoop(t *testing.T) {
	_, address := start(t, defaultLimits)
	packets := append(strings.Split(strings.Repeat("a", mostRepeats+1), ""), "b", "a")
	got := strings.Join(exchange(t, address, mostRepeats+2, packets...), "")
	if want := strings.Repeat("a", mostRepeats) + "ba"; got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestServicesAndOtherEchoesGetNoAnswer(t *testing.T) {
	for port, want := range map[uint16]bool{0: false, 7: false, 1023: false, 8471: false, 1024: true, 50000: true} {
		if isClientPort(port, 8471) != want {
			t.Errorf("port %d: want %v", port, want)
		}
	}
}

func TestPacketsPastTheLimitAreDropped(t *testing.T) {
	l := defaultLimits
	l.sourceRate, l.sourceBurst = 0, 2
	_, address := start(t, l)
	exchange(t, address, 2, "a", "b")
	conn, err := net.Dial("udp", address)
	must.Do(t, err)
	defer conn.Close()
	conn.Write([]byte("c"))
	conn.SetDeadline(time.Now().Add(300 * time.Millisecond))
	if _, err := conn.Read(make([]byte, 1)); err == nil {
		t.Fatal("a third packet came back")
	}
}

func TestOneSourceCannotSpendTheTotalAndManyCannotPassIt(t *testing.T) {
	m := newLimiter(limits{sourceBurst: 5, totalBurst: 50})
	count := func(format string) (allowed int) {
		for i := range 200 {
			if m.allow(netip.MustParseAddr(fmt.Sprintf(format, i))) {
				allowed++
			}
		}
		return allowed
	}
	if one, many := count("2001:db8::%x"), count("192.0.2.%d"); one != 5 || many != 45 {
		t.Fatalf("one /64 got %d, and 200 addresses got %d", one, many)
	}
}

func TestTakenPortIsNamedAndAClosedOneIsFree(t *testing.T) {
	e, address := start(t, defaultLimits)
	if _, err := Listen(address, nil, zerolog.Nop()); err == nil || !strings.Contains(err.Error(), address) {
		t.Fatalf("got %v", err)
	}
	must.Do(t, e.Close())
	again, err := Listen(address, nil, zerolog.Nop())
	must.Do(t, err)
	again.Close()
}
