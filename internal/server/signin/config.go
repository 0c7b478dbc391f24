package signin

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/server/auth"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// DefaultSessionLasts is a working day.
const DefaultSessionLasts = 8 * time.Hour

// Config has the flags --oidc-…, and --public-url. With no Issuer, nobody signs in.
type Config struct {
	Issuer, ClientID, ClientSecret string
	// Groups are rules as GROUP=ROLE[:ENV[/FLEET]], perhaps several in the lines of one text.
	Groups      []string
	GroupsClaim string
	Scopes      []string
	// PublicURL is where browsers reach usher.
	PublicURL    string
	SessionLasts time.Duration
}

// rule gives the members of a group a role and a reach.
type rule struct {
	group, env, fleet string
	role              api.Role
}

// Check finds what is wrong without asking the provider.
func (c Config) Check() error {
	if c.Issuer == "" {
		if c.ClientID+c.ClientSecret != "" || len(c.Groups) > 0 {
			return errors.New("sign-in needs --oidc-issuer")
		}
		return nil
	}
	rules, err := c.rules()
	switch {
	case err != nil:
		return err
	case c.ClientID == "" || c.PublicURL == "" || len(rules) == 0:
		return errors.New("--oidc-issuer also needs --oidc-client-id, --public-url, and at least one --oidc-group")
	case c.SessionLasts < 0:
		return errors.New("--oidc-session must be more than 0")
	}
	return cmp.Or(checkURL("--oidc-issuer", c.Issuer), checkURL("--public-url", c.PublicURL))
}

func checkURL(flag, text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Host == "" || u.RawQuery+u.Fragment != "" || u.User != nil ||
		u.Scheme != "https" && (u.Scheme != "http" || u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback()) {
		return fmt.Errorf("%s: %s is not https://HOST[/PATH]; http is for loopback alone", flag, limits.Quote(text))
	}
	return nil
}

func (c Config) rules() (rules []rule, err error) {
	staff := []api.Role{api.RoleViewer, api.RoleModerator, api.RoleDeployer, api.RoleMatchmaker, api.RoleAdmin}
	for line := range strings.Lines(strings.Join(c.Groups, "\n")) {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		// A group of a directory has equals signs of its own.
		at := max(strings.LastIndex(line, "="), 0)
		role, reach, hasReach := strings.Cut(strings.TrimSpace(line[at+1:]), ":")
		env, fleet, hasFleet := strings.Cut(reach, "/")
		r := rule{strings.TrimSpace(line[:at]), env, fleet, api.Role(strings.ToLower(role))}
		if r.group == "" || !slices.Contains(staff, r.role) || hasReach && env == "" || hasFleet && fleet == "" || auth.CheckGrant(r.role, env, fleet) != nil {
			return nil, fmt.Errorf("--oidc-group: %s is not GROUP=ROLE, GROUP=ROLE:ENV or GROUP=ROLE:ENV/FLEET, with a role of %v", limits.Quote(line), staff)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// grant names a rule for the sessions that it lets in.
func (c Config) grant(r rule) string {
	return fmt.Sprintf("%s %s=%s:%s/%s", c.Issuer, r.group, r.role, r.env, r.fleet)
}
