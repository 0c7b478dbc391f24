package limits

import (
	"fmt"
	"net/netip"
	"regexp"
)

var hostName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)

// CheckHost checks the host to which players are sent.
func CheckHost(host string) error {
	if addr, err := netip.ParseAddr(host); len(host) > Host || addr.IsUnspecified() || err != nil && !hostName.MatchString(host) {
		return fmt.Errorf("%s is not a host name or an IP address that players can reach; give it with no scheme or port", Quote(host))
	}
	return nil
}
