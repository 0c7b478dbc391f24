package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/client"
)

// The defaults of a cluster's agent.
const (
	DefaultListen      = ":8472"
	DefaultWaitForNode = 10 * time.Minute
	// DefaultPorts lie below those of Kubernetes's NodePorts.
	DefaultPorts = "7000-7999"
)

// Config says how a cluster's agent runs. Each field is the flag of its name.
type Config struct {
	agent.Config
	Namespace, SidecarImage, ImagePullPolicy, PodTemplate string
	SidecarListen, SidecarURL                             string
	WaitForNode                                           time.Duration
}

// Check finds what is wrong with a Config in any cluster.
func (c Config) Check() error {
	switch {
	case c.SidecarImage == "":
		return errors.New("give --sidecar-image: usher's own image, from where the cluster can pull it")
	case c.TLSCert != "" || c.PingListen != "" || c.PublicHost != "" || c.Engine != "" || c.CPU != 0 || c.MemoryMB != 0:
		return errors.New("--tls-cert, --ping-listen, --public-host, --engine, --cpu and --memory-mb describe one machine, and are not for a cluster")
	case c.WaitForNode <= 0:
		return errors.New("--wait-for-node must be more than 0")
	}
	_, templateErr := c.template()
	return errors.Join(c.Config.Check(), templateErr,
		limits.Field("--image-pull-policy", limits.OneOf(corev1.PullPolicy(c.ImagePullPolicy), corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)),
		limits.Field("--sidecar-url", limits.Optional(func(url string) error { _, err := client.New(client.Options{URL: url}); return err }, c.SidecarURL)))
}

// template reads a Pod, or its metadata and spec alone.
func (c Config) template() (*corev1.Pod, error) {
	pod := new(corev1.Pod)
	if c.PodTemplate == "" {
		return pod, nil
	}
	text, err := os.ReadFile(c.PodTemplate)
	if err == nil {
		err = yaml.UnmarshalStrict(utf8Of(text), pod)
	}
	if err == nil && (pod.Spec.HostNetwork || pod.Spec.HostPID || cmp.Or(pod.Kind, "Pod") != "Pod") {
		err = errors.New("it must be a Pod with a network and processes of its own")
	}
	if err != nil {
		return nil, fmt.Errorf("--pod-template: %s: %w", c.PodTemplate, err)
	}
	return pod, nil
}

func utf8Of(file []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file) // what is not valid is replaced
	return text
}
