package signin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

const providerLimit = 10 * time.Second

// provider is what discovery has found.
type provider struct {
	*oidc.Provider
	client oauth2.Config
}

func calling() (context.Context, context.CancelFunc) {
	return context.WithTimeout(oidc.ClientContext(context.Background(), &http.Client{Timeout: providerLimit}), providerLimit)
}

// discover asks anew for each step of a sign-in, so usher needs the provider at no other time.
func (s *SignIn) discover() (*provider, error) {
	found, err, _ := s.discoveries.Do("", func() (any, error) {
		ctx, cancel := calling()
		defer cancel()
		return oidc.NewProvider(ctx, s.Issuer)
	})
	if mismatch, is := errors.AsType[*oidc.IssuerMismatchError](err); is {
		return nil, fmt.Errorf("the provider calls itself the issuer %s, and --oidc-issuer is %s", limits.Quote(mismatch.Discovered), limits.Quote(s.Issuer))
	} else if err != nil {
		s.log.Warn().Err(err).Msg("the provider cannot be discovered")
		return nil, fmt.Errorf("the provider at %s does not answer, or is no OpenID provider; keys still work", s.Issuer)
	}
	p := &provider{Provider: found.(*oidc.Provider)}
	var offers struct {
		Scopes []string `json:"scopes_supported"`
	}
	_ = p.Claims(&offers) // it then offers none
	// Some providers give groups only for this scope, and others refuse it.
	scopes := []string{oidc.ScopeOpenID, "profile", "email"}
	if slices.Contains(offers.Scopes, "groups") {
		scopes = append(scopes, "groups")
	}
	p.client = oauth2.Config{
		ClientID: s.ClientID, ClientSecret: s.ClientSecret, Endpoint: p.Endpoint(), RedirectURL: s.PublicURL + callbackPath, Scopes: append(scopes, s.Scopes...),
	}
	return p, nil
}

// person is who the provider vouches for.
type person struct {
	subject, name string
	groups        []string
}

// identify trades a code for a person.
func (s *SignIn) identify(code string, begun attempt) (person, error) {
	p, err := s.discover()
	if err != nil {
		return person{}, err
	}
	ctx, cancel := calling()
	defer cancel()
	tokens, err := p.client.Exchange(ctx, code, oauth2.VerifierOption(begun.Verifier))
	if refusal, is := errors.AsType[*oauth2.RetrieveError](err); is {
		return person{}, fmt.Errorf("the provider refuses usher's code, client id, secret or redirect: %s %s", refusal.ErrorCode, refusal.ErrorDescription)
	} else if err != nil {
		return person{}, errors.New("the provider does not answer; keys still work")
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := p.VerifierContext(ctx, &oidc.Config{ClientID: s.ClientID}).Verify(ctx, raw)
	if err != nil {
		return person{}, fmt.Errorf("the provider's token is not valid: %s", strings.TrimPrefix(err.Error(), "oidc: "))
	}
	claims := map[string]any{}
	if err := token.Claims(&claims); err != nil || token.Subject == "" {
		return person{}, errors.New("the provider's token names nobody")
	} else if token.Nonce != begun.Nonce {
		return person{}, errors.New("the provider's token has the nonce of another sign-in")
	} else if party, named := claims["azp"]; named && party != s.ClientID {
		return person{}, errors.New("the provider's token has another client as its audience")
	}
	// Many providers keep the token small.
	if claimAt(claims, s.GroupsClaim) == nil || nameIn(claims) == "" {
		more := map[string]any{}
		if info, err := p.UserInfo(ctx, oauth2.StaticTokenSource(tokens)); err == nil && info.Subject == token.Subject && info.Claims(&more) == nil {
			maps.Copy(more, claims)
			claims = more
		}
	}
	return person{token.Subject, cmp.Or(nameIn(claims), token.Subject), textsOf(claimAt(claims, s.GroupsClaim))}, nil
}

// nameIn passes over an address that anyone could have typed in.
func nameIn(claims map[string]any) string {
	if verified := fmt.Sprint(claims["email_verified"]); verified == "false" {
		claims = map[string]any{"preferred_username": claims["preferred_username"]}
	}
	for _, claim := range []string{"email", "preferred_username"} {
		if name, _ := claims[claim].(string); limits.CheckID(name) == nil {
			return name
		}
	}
	return ""
}

// claimAt takes a name, which may have dots, or a path such as realm_access.roles.
func claimAt(claims map[string]any, name string) any {
	first, rest, _ := strings.Cut(name, ".")
	if below, is := claims[first].(map[string]any); is && claims[name] == nil {
		return claimAt(below, rest)
	}
	return claims[name]
}

func textsOf(claim any) (texts []string) {
	list, isList := claim.([]any)
	if !isList {
		list = []any{claim}
	}
	for _, item := range list {
		if text, is := item.(string); is {
			texts = append(texts, text)
		}
	}
	return texts
}
