package dashboard

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/registry/api"
)

func (p *page) pasteKey(text string) {
	p.t.Helper()
	p.css("input[name=key]").fill(text)
	p.press(kb.Enter)
}

func TestPastedKeySignsInUntilSigningOut(t *testing.T) {
	s := newStudio(t)
	p := newPage(t, s.url)
	p.load("/#/rooms?q=eu")
	p.role("heading", "Sign in to usher").await()
	p.axe("sign-in")
	p.pasteKey(" export USHER_KEY='" + adminKey + "' ")
	p.role("searchbox", "Search*").awaitIs("el.value", "eu")
	p.awaitJS("[sessionStorage.length, localStorage.length]", []int{1, 0})
	p.reload()
	p.button("Sign out").click()

	p.role("checkbox", "Stay signed in*").click()
	p.pasteKey(adminKey)
	p.awaitJS("[sessionStorage.length, localStorage.length]", []int{0, 1})
	p.reload()
	p.button("Sign out").click()
	p.role("heading", "Sign in to usher").await()
	p.awaitJS("[sessionStorage.length, localStorage.length]", []int{0, 0})
}

func TestKeyThatCannotSignInIsToldWhy(t *testing.T) {
	s := newStudio(t)
	p := newPage(t, s.url)
	p.expectFailed("/v1/keys/self")
	p.load("/ui/")
	for key, why := range map[string]string{
		"no-such-key":             "unknown, or was revoked",
		"schlüssel→":              "characters that no key has",
		s.key(api.RoleServer).Key: "role server cannot read rooms",
	} {
		p.pasteKey(key)
		p.role("alert", "*").awaitText(why)
	}
	p.awaitJS("sessionStorage.length", 0)
}

func TestLinkSignsInAndLeavesTheAddressBar(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "")
	p.awaitJS("location.href", s.url+"/ui/#/rooms?env=dev")
	p.visit("#key=" + s.key(api.RoleViewer).Key)
	p.css(".caller").awaitText("the-viewer")
	p.awaitJS("navigation.entries().map((entry) => entry.url)", []string{s.url + "/ui/#/rooms?env=dev", s.url + "/ui/#/rooms?env=dev"})
}

func TestRoleSeesOnlyItsActions(t *testing.T) {
	s := newStudio(t)
	s.beat("arena", report("duel", 1, 2))
	p := s.open(adminKey, "")
	for role, may := range map[api.Role]struct{ delete, remove, administer int }{
		api.RoleViewer: {0, 0, 0}, api.RoleDeployer: {0, 0, 0}, api.RoleMatchmaker: {1, 0, 0}, api.RoleModerator: {1, 1, 0}, api.RoleAdmin: {1, 1, 1},
	} {
		p.visit("#key=" + s.key(role).Key)
		p.css(".caller").awaitText("the-" + string(role))
		p.row("duel").await()
		p.button("Delete room arena/duel").awaitCount(may.delete)
		p.link("Audit log").awaitCount(may.administer)
		p.link("Keys").awaitCount(may.administer)
		p.link("duel").click()
		p.link("duel-p1").await()
		p.button("Delete room").awaitCount(may.delete)
		p.button("Remove from room*").awaitCount(may.remove)
		p.visit("#/keys")
		p.role("heading", "No such page").awaitCount(1 - may.administer)
	}
}
