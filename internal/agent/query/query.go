// Package query asks a game server how many players it has, as a server browser would.
package query

import (
	"bytes"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	// Every is the pause between queries. Quake 3 answers an address about once a second.
	Every   = time.Second
	timeout = 500 * time.Millisecond
	// outOfBand starts every packet of both protocols.
	outOfBand = "\xff\xff\xff\xff"
)

var errStrange = errors.New("its answer is not of that protocol")

// Players returns how many people, and not bots, are on the server at a UDP address.
func Players(ctx context.Context, protocol api.QueryProtocol, address string) (players int, err error) {
	conn, err := new(net.Dialer).DialContext(ctx, "udp", address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return 0, err
	}
	if protocol == api.QueryA2S {
		players, err = askA2S(conn)
	} else {
		players, err = askQuake3(conn)
	}
	return min(max(players, 0), limits.Capacity), err
}

func exchange(conn net.Conn, request string) ([]byte, error) {
	if _, err := conn.Write([]byte(outOfBand + request)); err != nil {
		return nil, err
	}
	packet := make([]byte, 4096)
	n, err := conn.Read(packet)
	answer, known := bytes.CutPrefix(packet[:n], []byte(outOfBand))
	if err == nil && (!known || len(answer) == 0) {
		err = errStrange
	}
	return answer, err
}

func askA2S(conn net.Conn) (int, error) {
	const request = "TSource Engine Query\x00"
	answer, err := exchange(conn, request)
	// A server may first want its challenge back.
	for tries := 0; err == nil && answer[0] == 'A' && tries < 3; tries++ {
		answer, err = exchange(conn, request+string(answer[1:]))
	}
	if err != nil {
		return 0, err
	}
	return readA2S(answer)
}

func readA2S(answer []byte) (int, error) {
	switch {
	// After the protocol: name, map, folder and game; then an id of two bytes, players, their most, and bots.
	case len(answer) > 2 && answer[0] == 'I':
		if parts := bytes.SplitN(answer[2:], []byte{0}, 5); len(parts) == 5 && len(parts[4]) >= 5 {
			return int(parts[4][2]) - int(parts[4][4]), nil
		}
	// GoldSrc has its address before those four, players after them, and bots last.
	case len(answer) > 1 && answer[0] == 'm':
		if parts := bytes.SplitN(answer[1:], []byte{0}, 6); len(parts) == 6 && len(parts[5]) >= 9 {
			return int(parts[5][0]) - int(answer[len(answer)-1]), nil
		}
	}
	return 0, errStrange
}

func askQuake3(conn net.Conn) (int, error) {
	answer, err := exchange(conn, "getinfo usher")
	if err != nil {
		return 0, err
	}
	text, known := strings.CutPrefix(string(answer), "infoResponse\n\\")
	fields, info := strings.Split(strings.TrimRight(text, "\n\x00"), `\`), map[string]int{}
	for i := 1; i < len(fields); i += 2 {
		if n, err := strconv.Atoi(fields[i]); err == nil {
			info[fields[i-1]] = n
		}
	}
	if people, told := info["g_humanplayers"]; known && told {
		return people, nil
	} else if clients, told := info["clients"]; known && told {
		return clients - info["bots"], nil
	}
	return 0, errStrange
}
