package endpoint

import (
	"errors"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// ErrPrivate refuses a target that is not on the public internet.
var ErrPrivate = errors.New("the host is a loopback, private or other non-public address; start usher serve with --webhook-allow-private to allow it")

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	// special is what netip takes for global unicast, but is not on the internet.
	special = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),       // this network
		netip.MustParsePrefix("100.64.0.0/10"),   // carrier-grade NAT
		netip.MustParsePrefix("192.0.0.0/24"),    // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),    // documentation
		netip.MustParsePrefix("198.18.0.0/15"),   // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"), // documentation
		netip.MustParsePrefix("203.0.113.0/24"),  // documentation
		netip.MustParsePrefix("240.0.0.0/4"),     // reserved
		netip.MustParsePrefix("2001::/23"),       // protocol assignments, with Teredo
		netip.MustParsePrefix("2001:db8::/32"),   // documentation
		netip.MustParsePrefix("2002::/16"),       // 6to4, which can wrap any IPv4 address
	}
)

// IsPublic reports whether an address is on the public internet. An IPv6
// address that stands for an IPv4 address is judged as that.
func IsPublic(address netip.Addr) bool {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if !address.IsGlobalUnicast() || address.IsPrivate() || address.Is6() && !globalIPv6.Contains(address) {
		return false
	}
	return !slices.ContainsFunc(special, func(p netip.Prefix) bool { return p.Contains(address) })
}

// CheckPublic is [Check], and also refuses a host that is plainly not public.
// It looks up no name: what a name means is judged at each connection.
func CheckPublic(hook api.Webhook) error {
	if err := Check(hook); err != nil {
		return err
	}
	u, _ := url.Parse(hook.URL) // Check has parsed it
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	address, err := netip.ParseAddr(host)
	if err == nil && !IsPublic(address) || strings.HasSuffix("."+host, ".localhost") {
		return limits.Field("webhook.url", ErrPrivate)
	}
	return nil
}
