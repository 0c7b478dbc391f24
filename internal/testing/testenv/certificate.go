package testenv

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
)

// Certificate is a self-signed pair for localhost, 127.0.0.1 and ::1, in PEM files.
type Certificate struct {
	CertFile, KeyFile string
	Leaf              *x509.Certificate
}

// SelfSigned writes a new [Certificate], which is removed with the test.
func SelfSigned(t testing.TB) Certificate {
	t.Helper()
	c, err := WriteCertificate(t.TempDir(), must.Get(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))
	if err != nil {
		t.Fatalf("making a certificate: %v", err)
	}
	return c
}

// WriteCertificate writes a [Certificate] for a key into a folder.
func WriteCertificate(dir string, key crypto.Signer) (Certificate, error) {
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	signed := must.Get(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	c := Certificate{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), Leaf: must.Get(x509.ParseCertificate(signed))}
	return c, errors.Join(
		os.WriteFile(c.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}), 0o600),
		os.WriteFile(c.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must.Get(x509.MarshalPKCS8PrivateKey(key))}), 0o600),
	)
}

// Client returns the configuration of a client that trusts this certificate alone.
func (c Certificate) Client() *tls.Config {
	roots := x509.NewCertPool()
	roots.AddCert(c.Leaf)
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}
