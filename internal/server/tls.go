package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/support/certs"
)

func loadTLS(config Config) (*tls.Config, error) {
	if config.TLSCert == "" && config.TLSKey == "" {
		return nil, nil
	}
	if config.TLSCert == "" || config.TLSKey == "" {
		return nil, errors.New("--tls-cert and --tls-key go together")
	}
	tlsConfig, err := certs.Load(config.TLSCert, config.TLSKey, config.Log)
	if err != nil {
		return nil, fmt.Errorf("the TLS certificate cannot be used: %w", err)
	}
	return tlsConfig, nil
}

// RedisTLS names the PEM files for a Redis that wants a client certificate, or has a private authority.
type RedisTLS struct {
	CertFile, KeyFile, CAFile string
}

func (files RedisTLS) load(log zerolog.Logger) (config *tls.Config, err error) {
	switch {
	case files == RedisTLS{}:
		return nil, nil
	case (files.CertFile == "") != (files.KeyFile == ""):
		return nil, errors.New("--redis-tls-cert and --redis-tls-key go together")
	case files.CertFile == "":
		config = new(tls.Config)
	default:
		if config, err = certs.Load(files.CertFile, files.KeyFile, log); err != nil {
			return nil, fmt.Errorf("--redis-tls-cert cannot be used: %w", err)
		}
	}
	if files.CAFile != "" {
		authorities, err := os.ReadFile(files.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--redis-tls-ca cannot be used: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--redis-tls-ca cannot be used: %s has no PEM certificate", files.CAFile)
		}
	}
	return config, nil
}
