// Package certs serves a certificate from two files, and takes up a renewed one without a restart.
package certs

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"
)

// checkEvery is the shortest time between two readings of the files, which only handshakes bring about.
const checkEvery = time.Second

// Load returns a configuration that shows a PEM certificate chain and its key, as a server or as a client. It names no
// application protocol. If the files later hold no valid pair, that is logged and the last one serves on.
func Load(certFile, keyFile string, log zerolog.Logger) (*tls.Config, error) {
	p := &pair{certFile: certFile, keyFile: keyFile, log: log}
	if _, err := p.read(); err != nil {
		return nil, err
	}
	return p.config(), nil
}

// Renew is [Load] for one who has a pair already, which serves until the files hold a valid one.
func Renew(serving *tls.Certificate, certFile, keyFile string, log zerolog.Logger) *tls.Config {
	return (&pair{certFile: certFile, keyFile: keyFile, log: log, serving: serving}).config()
}

func (p *pair) config() *tls.Config {
	return &tls.Config{
		MinVersion:           tls.VersionTLS12,
		GetCertificate:       func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return p.current(time.Now()), nil },
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return p.current(time.Now()), nil },
	}
}

type pair struct {
	certFile, keyFile string
	log               zerolog.Logger

	mu sync.Mutex
	// chain and key are what serving was made from.
	chain, key []byte
	serving    *tls.Certificate
	checkedAt  time.Time
	// complaint is the last error that was logged, until the files are sound again.
	complaint string
}

func (p *pair) current(now time.Time) *tls.Certificate {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.checkedAt) < checkEvery {
		return p.serving
	}
	p.checkedAt = now
	switch changed, err := p.read(); {
	case err == nil:
		if p.complaint = ""; changed {
			p.log.Info().Str("file", p.certFile).Msg("a new certificate is in use")
		}
	case err.Error() != p.complaint:
		p.complaint = err.Error()
		p.log.Error().Err(err).Msg("the certificate cannot be reloaded, so the last one stays in use")
	}
	return p.serving
}

// read compares contents, since a renewal may keep a file's time and size, or swap a link above it.
func (p *pair) read() (changed bool, err error) {
	chain, chainErr := os.ReadFile(p.certFile)
	key, keyErr := os.ReadFile(p.keyFile)
	if err := errors.Join(chainErr, keyErr); err != nil {
		return false, err
	}
	if p.serving != nil && bytes.Equal(chain, p.chain) && bytes.Equal(key, p.key) {
		return false, nil
	}
	made, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return false, fmt.Errorf("%s and %s are not a PEM certificate and its key: %w", p.certFile, p.keyFile, err)
	}
	p.chain, p.key, p.serving = chain, key, &made
	return true, nil
}
