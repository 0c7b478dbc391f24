package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"net/netip"
	"net/url"
	"runtime"
	"strings"

	"github.com/rs/zerolog"

	"github.com/usher-rooms/usher/internal/support/statedir"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
	"github.com/usher-rooms/usher/registry/client"
)

// The defaults that do not depend on the machine.
const (
	DefaultRegion = "local"
	DefaultPorts  = "30000-30999"
)

// Config says how an agent runs. Each field is the flag of its name, and all but URL and Key have a default.
type Config struct {
	URL, Key   string
	Region     string
	PublicHost string
	// Ports is LOW-HIGH.
	Ports   string
	Runtime api.Runtime
	Engine  string
	DataDir string
	// PingListen is HOST:PORT, or "off".
	PingListen string
	// PingUDPPorts are more ports of the same host for the UDP echo.
	PingUDPPorts    []int
	TLSCert, TLSKey string
	CPU             float64
	MemoryMB        int
	RunAs           string
	// ShowsFolder, which has no flag, lets plain processes open the data folder.
	ShowsFolder bool
	// ProcessURL is where game servers reach usher.
	ProcessURL string
	Log        zerolog.Logger
	// pod is set in a pod's sidecar.
	pod *Pod
}

// Check finds what is wrong with a Config on any machine.
func (c Config) Check() error {
	contained := c.Runtime == api.RuntimeContainer || c.Runtime == api.RuntimeKubernetes
	switch {
	case strings.TrimSpace(c.Key) == "":
		return errors.New("give an agent key in USHER_KEY or --key; 'usher keys create --role agent' makes one")
	case c.CPU < 0 || math.IsNaN(c.CPU) || math.IsInf(c.CPU, 0):
		return fmt.Errorf("--cpu: %v is not a number of cores", c.CPU)
	case c.MemoryMB < 0:
		return fmt.Errorf("--memory-mb: %d is negative", c.MemoryMB)
	case contained && c.RunAs != "":
		return errors.New("--run-as is for --runtime process; a container runs as its image says")
	}
	_, _, portsErr := ParsePorts(cmp.Or(c.Ports, DefaultPorts))
	_, keyErr := client.New(client.Options{URL: "http://usher", Key: c.Key})
	return errors.Join(
		flagError("url", checkURL(c.URL)),
		flagError("key", keyErr),
		flagError("process-url", limits.Optional(checkURL, c.ProcessURL)),
		flagError("region", limits.Optional(limits.CheckName, c.Region)),
		flagError("public-host", limits.Optional(limits.CheckHost, c.PublicHost)),
		flagError("ports", portsErr),
		flagError("runtime", limits.OneOf(c.Runtime, api.RuntimeProcess, api.RuntimeContainer, api.RuntimeKubernetes)),
		flagError("ping-listen", limits.Optional(checkPingListen, c.PingListen)),
		flagError("ping-udp-ports", c.checkPingUDPPorts()),
		c.checkTLS(),
	)
}

func flagError(flag string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("--%s: %w", flag, err)
}

func checkURL(text string) error {
	_, err := client.New(client.Options{URL: text})
	return err
}

// fill puts in the defaults, after [Config.Check].
func (c *Config) fill(ctx context.Context) (err error) {
	c.URL, c.Key = strings.TrimRight(c.URL, "/"), strings.TrimSpace(c.Key)
	c.Region = cmp.Or(c.Region, DefaultRegion)
	c.Ports = cmp.Or(c.Ports, DefaultPorts)
	c.Runtime = cmp.Or(c.Runtime, api.RuntimeProcess)
	c.CPU = cmp.Or(c.CPU, float64(runtime.NumCPU()))
	c.MemoryMB = cmp.Or(c.MemoryMB, machineMemoryMB())
	if c.DataDir == "" {
		if c.DataDir, err = statedir.Of("agent"); err != nil {
			return fmt.Errorf("give --data-dir, since there is no default: %w", err)
		}
	}
	if c.PublicHost == "" {
		if c.PublicHost, err = HostTowards(ctx, c.usherURL()); err != nil {
			return err
		}
		c.Log.Info().Msgf("players are sent to %s, this machine's address towards usher; --public-host names another", c.PublicHost)
	}
	return nil
}

// listenHost is where the agent listens for players: everywhere, unless they are sent to loopback.
func (c *Config) listenHost() string {
	if IsLoopback(c.PublicHost) {
		return c.PublicHost
	}
	return ""
}

func (c *Config) usherURL() *url.URL {
	parsed, _ := url.Parse(c.URL) // Check has parsed it
	return parsed
}

// HostTowards returns this machine's address on the way to a URL.
func HostTowards(ctx context.Context, usher *url.URL) (string, error) {
	if IsLoopback(usher.Hostname()) {
		return "127.0.0.1", nil
	}
	// Connecting a UDP socket picks the route, and sends nothing.
	conn, err := new(net.Dialer).DialContext(ctx, "udp", net.JoinHostPort(usher.Hostname(), cmp.Or(usher.Port(), "80")))
	if err != nil {
		return "", fmt.Errorf("give --public-host, since the route to usher is not known: %w", err)
	}
	defer conn.Close()
	return conn.LocalAddr().(*net.UDPAddr).IP.String(), nil
}

// IsLoopback reports whether a host is this machine alone.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && (addr.IsLoopback() || addr.IsUnspecified()) || strings.EqualFold(host, "localhost")
}
