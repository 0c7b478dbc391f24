package store

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// target is what a Redis URL says.
type target struct {
	options *redis.Options
	// seeds are the URL's host and each addr: nodes of a Cluster, or sentinels.
	seeds []string
	// masterName is set for Sentinel.
	masterName, sentinelUser, sentinelPassword string
}

var errNoTLS = errors.New("certificates for Redis are given, but no Redis URL that starts with rediss://")

// parseURL never repeats the URL in an error, since it may hold a password.
func parseURL(raw string, certificates *tls.Config) (*target, error) {
	const form = "the form is redis://[user:password@]host:port[/db][?master_name=NAME&addr=host:port], or rediss:// for TLS, with the password percent-encoded"
	parsed, err := url.Parse(raw)
	if err != nil || !strings.Contains(raw, "://") || strings.Contains(parsed.Path+parsed.RawQuery+parsed.Fragment, "@") {
		return nil, errors.New("the Redis URL cannot be read: " + form)
	}
	if strings.Contains(parsed.Host, ",") {
		return nil, errors.New("the Redis URL has a list of hosts; give each but the first as addr: " + form)
	}
	query := parsed.Query()
	take := func(name string) string {
		defer query.Del(name)
		return query.Get(name)
	}
	t := &target{masterName: take("master_name"), sentinelUser: take("sentinel_username"), sentinelPassword: take("sentinel_password")}
	if t.masterName == "" && t.sentinelUser+t.sentinelPassword != "" {
		return nil, errors.New("the Redis URL has a sentinel's user or password, but no master_name")
	}
	more := query["addr"]
	for _, addr := range more {
		if host, port, err := net.SplitHostPort(addr); err != nil || host == "" || port == "" {
			return nil, errors.New("an addr in the Redis URL is not host:port: " + form)
		}
	}
	query.Del("addr")
	parsed.RawQuery = query.Encode()
	if t.options, err = redis.ParseURL(parsed.String()); err != nil {
		return nil, fmt.Errorf("the Redis URL cannot be used (%w): %s", err, form)
	}
	if certificates != nil {
		fromURL := t.options.TLSConfig
		if fromURL == nil {
			return nil, errNoTLS
		}
		if fromURL.InsecureSkipVerify && certificates.RootCAs != nil {
			return nil, errors.New("skip_verify in the Redis URL takes any certificate, and an authority is given to check it against; leave one of them out")
		}
		own := certificates.Clone()
		own.ServerName, own.InsecureSkipVerify = cmp.Or(own.ServerName, fromURL.ServerName), own.InsecureSkipVerify || fromURL.InsecureSkipVerify
		t.options.TLSConfig = own
	}
	t.seeds = append([]string{t.options.Addr}, more...)
	return t, nil
}

// optionsFor returns the options for one server. Its client does not retry, since only
// [Store.onMaster] can tell where the next attempt belongs.
func (t *target) optionsFor(addr string) *redis.Options {
	o := *t.options
	o.Addr, o.MaxRetries, o.PipelinePoolSize = addr, -1, -1
	if o.TLSConfig != nil {
		o.TLSConfig = o.TLSConfig.Clone()
		o.TLSConfig.MinVersion = max(o.TLSConfig.MinVersion, tls.VersionTLS12)
		// Servers often name each other by IP address, while their certificates have the URL's name.
		if host, _, _ := net.SplitHostPort(addr); net.ParseIP(host) == nil || net.ParseIP(o.TLSConfig.ServerName) != nil {
			o.TLSConfig.ServerName = host
		}
	}
	return tuned(&o)
}

func tuned(o *redis.Options) *redis.Options {
	o.Protocol = 2
	o.DisableIdentity = true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	o.ContextTimeoutEnabled = true
	o.DialerRetries = 1
	if o.DialTimeout == 0 {
		o.DialTimeout = callTimeout
	}
	if o.PoolSize == 0 {
		o.PoolSize = poolSize
	}
	return o
}
