// Package chromium runs a real browser, for tests and benchmarks.
package chromium

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/chromedp/chromedp"

	"github.com/usher-rooms/usher/internal/testing/netlock"
)

// PlainHost is a name for 127.0.0.1 that the browser does not trust as it trusts that address, so a page
// there has only what a page on plain HTTP has. No other name resolves.
const PlainHost = "usher.test"

// Program finds the browser: the one that USHER_TEST_CHROMIUM names, or else one on PATH.
func Program() (path string, err error) {
	if named := os.Getenv("USHER_TEST_CHROMIUM"); named != "" {
		return exec.LookPath(named)
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no chromium, chromium-browser or google-chrome is on PATH; install one, or name it in USHER_TEST_CHROMIUM")
}

// Browser is a headless Chromium with an empty profile.
type Browser struct {
	ctx context.Context
	end context.CancelFunc
}

// Start returns once the browser answers. It runs until Close, or until ctx ends.
// It accepts the trusted certificates, whoever has signed them.
func Start(ctx context.Context, trusted ...*x509.Certificate) (*Browser, error) {
	program, err := Program()
	if err != nil {
		return nil, err
	}
	network, err := netlock.Still()
	if err != nil {
		return nil, err
	}
	// The defaults turn off background networking and sync, and the sandbox for root alone.
	ctx, cancel := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program),
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP "+PlainHost+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Each window would load the popups of its address bar as pages, which cost more than the page in it.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,SpareRendererForSitePerProcess"),
		chromedp.Flag("lang", "en-US"),
		chromedp.Flag("ignore-certificate-errors-spki-list", keyHashes(trusted)),
	)...)
	end := func() {
		cancel()
		_ = network.Close() // it also ends with this process
	}
	ctx, _ = chromedp.NewContext(ctx) // it ends with the allocator
	if err := chromedp.Do(ctx); err != nil {
		end()
		return nil, fmt.Errorf("starting %s: %w", program, err)
	}
	return &Browser{ctx, end}, nil
}

func keyHashes(certificates []*x509.Certificate) string {
	var hashes []string
	for _, certificate := range certificates {
		hash := sha256.Sum256(certificate.RawSubjectPublicKeyInfo)
		hashes = append(hashes, base64.StdEncoding.EncodeToString(hash[:]))
	}
	return strings.Join(hashes, ",")
}

// NewTab returns chromedp's context for a tab that shares no storage and no cache with any other.
// The tab opens at the first action, whose context must last as long as the tab.
func (b *Browser) NewTab(options ...chromedp.ContextOption) (tab context.Context, closeTab context.CancelFunc) {
	return chromedp.NewContext(b.ctx, append(options, chromedp.WithNewBrowserContext())...)
}

// Close ends the browser, and removes its profile.
func (b *Browser) Close() {
	_ = chromedp.Cancel(b.ctx) // one that does not close is killed next
	b.end()
}
