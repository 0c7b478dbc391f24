// Package endpoint holds the rules for a webhook's URL and secret. None of its
// errors repeats either, since both may hold what must not be shown.
package endpoint

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	longestURL    = 1024
	longestSecret = 256
	shortestKey   = 16
	secretPrefix  = "whsec_"
)

// Check checks the form of a webhook. Where it may point is for [CheckPublic].
func Check(hook api.Webhook) error {
	return cmp.Or(limits.Field("webhook.url", checkURL(hook.URL)), limits.Field("webhook.secret", checkSecret(hook.Secret)))
}

func checkText(text string, longest int) error {
	switch {
	case text == "":
		return limits.ErrMissing
	case len(text) > longest:
		return fmt.Errorf("is %d bytes long, and the limit is %d", len(text), longest)
	case strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("holds a control character")
	}
	return nil
}

func checkURL(raw string) error {
	if err := checkText(raw, longestURL); err != nil {
		return err
	}
	u, err := url.Parse(raw)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(raw, " ") {
		return errors.New("is not of the form http[s]://[user:password@]host[:port][/path], with special characters percent-encoded")
	}
	if port, err := strconv.ParseUint(cmp.Or(u.Port(), "80"), 10, 16); err != nil || port == 0 {
		return errors.New("has a port that is not from 1 to 65535")
	}
	return nil
}

func checkSecret(secret string) error {
	if err := checkText(secret, longestSecret); err != nil {
		return err
	}
	if len(Keys(secret)) == 0 {
		return errors.New("starts with " + secretPrefix + ", so a key in padded base64 must follow")
	}
	return nil
}

// CheckStrength refuses a secret that could be guessed. It is for one that is being set: a stored one signs as it is.
func CheckStrength(secret string) error {
	keys := Keys(secret)
	if len(keys) > 0 && len(keys[len(keys)-1]) >= shortestKey {
		return nil
	}
	return limits.Field("webhook.secret", fmt.Errorf(
		"has a key of fewer than %d bytes; make one with: echo %s$(openssl rand -base64 32)", shortestKey, secretPrefix))
}

// Keys returns the keys to sign with. A secret without the prefix is its own
// bytes. Standard Webhooks libraries read it as base64 where they can, so then
// it is both, and a receiver finds its signature whichever way it reads it.
func Keys(secret string) [][]byte {
	var keys [][]byte
	encoded, prefixed := strings.CutPrefix(secret, secretPrefix)
	if key, err := base64.StdEncoding.DecodeString(encoded); err == nil && len(key) > 0 {
		keys = append(keys, key)
	}
	if !prefixed {
		keys = append(keys, []byte(secret))
	}
	return keys
}

// Shown returns a URL without its password. A user name that stands alone is a token, and goes too.
func Shown(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	if u.User == nil {
		return raw
	}
	if password, _ := u.User.Password(); password == "" {
		u.User = url.User("xxxxx")
	}
	return u.Redacted()
}

// Origin returns only a URL's scheme, host and port. Many services have their token in the path or query.
func Origin(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host}).String()
}
