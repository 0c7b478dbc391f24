package server

import (
	"bufio"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/usher-rooms/usher/internal/testing/must"
	"github.com/usher-rooms/usher/internal/testing/redisproc"
	"github.com/usher-rooms/usher/internal/testing/testenv"
)

// selfSigned writes a certificate for 127.0.0.1 and its key.
func selfSigned(t *testing.T) (certFile, keyFile string, roots *x509.CertPool) {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{{127, 0, 0, 1}}}
	cert, _ := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	keyBytes, _ := x509.MarshalPKCS8PrivateKey(key)
	certFile, keyFile, roots = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem"), x509.NewCertPool()
	certPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})
	roots.AppendCertsFromPEM(certPEM)
	os.WriteFile(certFile, certPEM, 0o600)
	os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}), 0o600)
	return certFile, keyFile, roots
}

func TestServesTLSFromARedisWithTLSAndAnACLUser(t *testing.T) {
	cert, key, roots := selfSigned(t)
	port, _ := redisproc.FreePort()
	testenv.Standalone(t, "--tls-port", port, "--tls-cert-file", cert, "--tls-key-file", key, "--tls-auth-clients", "no",
		"--user", "default", "off", "--user", "usher", "on", ">p@ss/word", "~usher:*", "+@all")
	url := "rediss://usher:p%40ss%2Fword@127.0.0.1:" + port + "/2"
	if _, err := Start(t.Context(), Config{RedisURL: url}); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Fatalf("an unknown certificate gave %v", err)
	}
	f := startFront(t, Config{RedisURL: url + "?skip_verify=true", TLSCert: cert, TLSKey: key})
	f.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	f.do("POST "+fleet+"/heartbeat", oneRoom).is(200)
	f.do("GET "+fleet+"/free-rooms", "").is(200, "arena/m")
	if !strings.HasPrefix(f.URL, "https://") || strings.Contains(f.log.String(), "word") {
		t.Fatalf("%s: %s", f.URL, f.log)
	}
}

// oldRedis answers as Redis 6 does, as far as a start goes.
func oldRedis(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	answer := func(conn net.Conn) {
		defer conn.Close()
		replies := map[string]string{"hello": "-ERR unknown command", "ping": "+PONG", "info": "$20\r\nredis_version:6.2.14"}
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if reply := replies[lines.Text()]; reply != "" {
				fmt.Fprint(conn, reply+"\r\n")
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go answer(conn)
		}
	}()
	return "redis://" + listener.Addr().String()
}

// protectedRedis treats callers as Redis treats those of other machines while it has no password.
func protectedRedis(t *testing.T) (url string) {
	listener := must.Get(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			fmt.Fprint(conn, "-DENIED Redis is running in protected mode\r\n")
			conn.Close()
		}
	}()
	return "redis://" + listener.Addr().String()
}

func TestStartNamesWhatIsWrongAndNoPassword(t *testing.T) {
	port, _ := redisproc.FreePort()
	for want, config := range map[string]Config{
		"127.0.0.1:" + port + " is unreachable": {RedisURL: "redis://:hush@127.0.0.1:" + port},
		"version 6.2.14, which is too old":      {RedisURL: oldRedis(t)},
		"protected mode":                        {RedisURL: protectedRedis(t)},
		"evicts keys (allkeys-lru)":             {RedisURL: testenv.Redis(t, "--maxmemory-policy", "allkeys-lru").URL()},
		"check the user and password":           {RedisURL: "redis://:hush@" + testenv.Redis(t, "--requirepass", "other").Addr},
		"percent-encoded":                       {RedisURL: "redis://:hush/hush@127.0.0.1:" + port},
		"go together":                           {TLSCert: "cert.pem"},
		"--listen":                              {Listen: strings.TrimPrefix(startFront(t, Config{}).URL, "http://")},
	} {
		if _, err := Start(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
