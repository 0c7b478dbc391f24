package endpoint

import (
	"net/netip"
	"strings"
	"testing"

	"github.com/usher-rooms/usher/registry/api"
)

func TestOnlyInternetAddressesArePublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "8.8.8.8 172.32.0.1 100.63.255.255 100.128.0.0 ::ffff:8.8.8.8 64:ff9b::8.8.8.8 2606:4700::1",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.0 100.127.255.255
			192.0.0.1 198.19.0.1 224.0.0.1 240.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 fec0::1 ff02::1
			::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1 ::10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::1 2002:a00:1::1%eth0 2001::1`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("%s: want public = %v", address, want)
			}
		}
	}
}

func TestPlainlyPrivateHostIsRefusedWithTheFlagNamed(t *testing.T) {
	for host, private := range map[string]bool{
		"localhost": true, "LocalHost.:80": true, "game.localhost": true, "me:pw@10.0.0.1": true, "[::1]:80": true,
		"[::ffff:192.168.0.1]": true, "[fe80::1%25eth0]": true,
		"example.com": false, "notlocalhost": false, "localhost.example.com": false, "8.8.8.8": false,
	} {
		err := CheckPublic(api.Webhook{URL: "http://" + host + "/", Secret: "s"})
		if (err != nil) != private || private && !strings.Contains(err.Error(), "--webhook-allow-private") {
			t.Errorf("%s: got %v", host, err)
		}
	}
}

func TestShownURLHasNoCredentials(t *testing.T) {
	for raw, want := range map[string]string{
		"https://h/a%2Fb?x=1": "https://h/a%2Fb?x=1",
		"https://me:p%40w@h/": "https://me:xxxxx@h/",
		"https://token@h/":    "https://xxxxx@h/",
		"https://token:@h/":   "https://xxxxx@h/",
	} {
		if got := Shown(raw); got != want {
			t.Errorf("%s: got %s, want %s", raw, got, want)
		}
	}
}
