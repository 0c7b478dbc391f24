package dashboard

import (
	"errors"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/registry/api"
)

func TestKeyIsMadeByKeyboardAndItsSecretStaysUntilDismissed(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/keys")
	p.tabTo(p.button("Make a key"))
	p.press(kb.Enter)
	p.dialog("Make a key").role("textbox", "Name").awaitFocus()
	p.press("lobby" + kb.Tab + kb.ArrowDown + kb.ArrowDown + kb.Tab + "prod" + kb.Enter)
	panel := p.role("region", "Copy the key for lobby")
	panel.awaitFocus()
	p.row("lobby").awaitText("Matchmaker", "prod", "All game servers", "API")
	secret := panel.button("Copy key").copied()
	_, err := s.client(secret, "prod").Fleets(s.ctx)
	must.Do(t, err)

	p.refresh()
	p.link("Audit log").click()
	panel.awaitGone()
	p.link("Keys").click()
	panel.awaitText(secret)
	p.awaitJS("JSON.stringify([localStorage, sessionStorage, location]).includes("+quote(secret)+")", false)
	panel.button("Dismiss").click()
	p.text(secret).awaitGone()
}

func TestSecretIsNotShownToTheNextWhoSignsIn(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/keys")
	p.button("Make a key").click()
	p.role("textbox", "Name").fill("lobby")
	p.press(kb.Enter)
	p.text("Copy the key for").await()
	p.button("Sign out").click()
	p.css(`input[name="key"]`).fill(s.key(api.RoleAdmin).Key)
	p.press(kb.Enter)
	p.link("Keys").click()
	p.row("lobby").await()
	p.text("Copy the key for").awaitGone()
}

func TestConfinedAdminMakesNoWiderKeyAndLearnsWhyANameIsRefused(t *testing.T) {
	s := newStudio(t)
	own, err := s.admin.CreateKey(s.ctx, api.KeyRequest{Name: "of-prod", Role: api.RoleAdmin, Env: "prod"})
	must.Do(t, err)
	p := s.open(own.Key, "#/keys")
	p.css("tbody th .line").awaitTexts("of-prod Your key")
	p.button("Make a key").click()
	form := p.dialog("Make a key")
	form.awaitText("Your own key is for every game server in prod")
	form.role("textbox", "Environment").awaitIs("[el.value, el.readOnly]", []any{"prod", true})
	form.role("textbox", "Name").fill("narrow")
	form.role("combobox", "Game server").fill("no spaces")
	p.expectFailed("status of 400")
	form.button("Make key").click()
	form.role("alert", "*").awaitText(`Game server: "no spaces" is not`)
	p.refresh()
	p.axe("keys-confined")
	form.role("combobox", "Game server").fill("arena")
	form.button("Make key").click()
	p.row("narrow").awaitText("Viewer", "prod", "arena")
}

func TestRevokedKeyStopsWorkingAndOnesOwnSignsOut(t *testing.T) {
	s := newStudio(t)
	viewer := s.key(api.RoleViewer)
	p := s.open(s.key(api.RoleAdmin).Key, "#/keys")
	p.button("Revoke the-viewer").click()
	confirm := p.dialog("Revoke key?")
	confirm.awaitText("the-viewer", viewer.ID)
	confirm.text("You are signed in with this key").awaitGone()
	confirm.button("Revoke key").click()
	p.row("the-viewer").awaitGone()
	if _, err := s.client(viewer.Key, "dev").Fleets(s.ctx); !errors.Is(err, api.ErrUnauthorized) {
		t.Errorf("the revoked key got %v", err)
	}

	p.button("Revoke the-admin").click()
	confirm.awaitText("You are signed in with this key")
	p.axe("keys-revoke")
	p.expectFailed("status of 401") // a refresh may cross the revocation
	confirm.button("Revoke key").click()
	p.css(".sign-in").awaitText("You revoked your own key")
}

func TestKeysFromAFlagOrFileSayHowToRevokeThem(t *testing.T) {
	file := filepath.Join(t.TempDir(), "keys.json")
	_, err := auth.AddToFile(file, api.KeyRequest{Name: "lasting", Role: api.RoleServer})
	must.Do(t, err)
	s := newStudio(t, func(config *server.Config) { config.KeysFile = file })
	p := s.open(adminKey, "#/keys")
	p.row("Flag").awaitText("Your key", "restart with another admin key")
	p.row("lasting").awaitText("Keys file", "take it out of the keys file")
	p.button("Revoke*").awaitGone()
	p.role("searchbox", "Search*").fill("LAST")
	p.css("tbody tr").awaitText("lasting")
}

func TestKeysPageIsSoundEmptyAndBusy(t *testing.T) {
	s := newStudio(t)
	p := s.open(adminKey, "#/keys")
	p.text("No other keys yet").await()
	p.wantSoundAtBothWidths("keys-empty")

	for _, role := range []api.Role{api.RoleViewer, api.RoleServer, api.RoleAgent} {
		s.key(role)
	}
	p.button("Make a key").click()
	form := p.dialog("Make a key")
	form.role("textbox", "Name").fill(awkwardText)
	form.role("combobox", "Game server").fill(widestFleet)
	p.wantSoundAtBothWidths("keys-make")
	form.button("Make key").click()
	p.row(awkwardText).awaitText(widestFleet)
	p.wantSoundAtBothWidths("keys-busy")
}
