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
		// A trial bind would live on in a child that is being started, and be taken for the server.
		taken, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			return strconv.Itoa(port), nil
		}
		_ = taken.Close() // nothing was sent
	}
	return "", errors.New("no loopback port is free")
}
