package hathora

import (
	"errors"
	"fmt"
	"html"
	"net"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/valyala/fasthttp"

	"github.com/usher-rooms/usher/internal/server/httpio"
	"github.com/usher-rooms/usher/registry/api"
)

func FuzzForwardedForAndUploadXML(f *testing.F) {
	for _, seed := range []string{
		"", "10.0.0.2", "198.51.100.1, 10.0.0.3:80", "[2001:db8::1]:443,,", "fe80::1%eth0", "unknown", "a\r\nb", "<&\">",
		`<CompleteMultipartUpload><Part><PartNumber>1</PartNumber><ETag>"a"</ETag></Part></CompleteMultipartUpload>`,
	} {
		f.Add(seed, uint8(1))
		f.Add(seed, uint8(3))
	}
	f.Fuzz(func(t *testing.T, text string, parts uint8) {
		clientCannotChooseItsSource(t, text)
		tagsAreOneForEachPartInOrder(t, text, int(parts))
	})
}

func clientCannotChooseItsSource(t *testing.T, claim string) {
	const client, proxy = "203.0.113.7", "10.0.0.1"
	trusted, _ := httpio.ParseProxies([]string{"10.0.0.0/8"})
	for _, route := range [][]string{
		{client, claim},
		{proxy, claim + ", " + client},
		{proxy, claim, client + ":4711"},
		{proxy, claim + ",::ffff:" + client, "10.0.0.9"},
	} {
		var ctx fasthttp.RequestCtx
		ctx.SetRemoteAddr(&net.TCPAddr{IP: net.ParseIP(route[0])})
		for _, header := range route[1:] {
			ctx.Request.Header.Add("X-Forwarded-For", header)
		}
		if got := trusted.Source(&ctx); got != netip.MustParseAddr(client) {
			t.Fatalf("%q is taken to come from %v", route, got)
		}
	}
}

func tagsAreOneForEachPartInOrder(t *testing.T, text string, count int) {
	if tags, err := listedTags([]byte(text), count); err == nil && len(tags) != count || err != nil && !errors.Is(err, api.ErrInvalidRequest) {
		t.Fatalf("%q gives %q, %v", text, tags, err)
	}
	var want, parts []string
	for number := 1; number <= count; number++ {
		want = append(want, fmt.Sprintf("%d%+.20q.", number, text))
		parts = append(parts, fmt.Sprintf("<Part><ETag>&quot;%s&quot;</ETag>\n<PartNumber> %d </PartNumber></Part>", html.EscapeString(want[number-1]), number))
	}
	slices.Reverse(parts)
	list := func(parts []string) ([]string, error) {
		return listedTags([]byte("<CompleteMultipartUpload>"+strings.Join(parts, "")+"</CompleteMultipartUpload>"), count)
	}
	if got, err := list(parts); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
	if count > 1 {
		parts[len(text)%count] = parts[(len(text)+1)%count]
		if got, err := list(parts); err == nil {
			t.Fatalf("one part twice and one missing gives %q", got)
		}
	}
}
