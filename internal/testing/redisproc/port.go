package redisproc

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"time"
)

// These lie below the ports that the system hands out by itself. As many again, above them, stand for their claims.
const firstPort, ports = 12000, 4000

// FreePort returns a loopback port that nothing listens on, and that no process gets from it again for two minutes.
func FreePort() (string, error) {
	for _, offset := range rand.Perm(ports) {
		port := firstPort + offset
		claim, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port+ports))
		if err != nil {
			continue
		}
		time.AfterFunc(2*time.Minute, func() { _ = claim.Close() })
		if !listens(port) {
			return strconv.Itoa(port), nil
		}
	}
	return "", errors.New("no loopback port is free")
}

// listens dials, since a trial bind would live on in a child that is being started, and be taken for the server.
func listens(port int) bool {
	conn, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err == nil {
		_ = conn.Close() // nothing was sent
	}
	return err == nil
}
