package cluster

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/agent/inpod"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/registry/api"
)

const (
	gameContainer, sidecarContainer = "game", "usher"
	// agentLabel names a pod's agent, and matchLabel says whether it has a match.
	agentLabel, matchLabel = "usher-rooms.github.io/agent", "usher-rooms.github.io/match"
	// processNote is ENV/FLEET/PROCESS, and hostNote the address of the pod's node.
	processNote, hostNote = "usher-rooms.github.io/process", "usher-rooms.github.io/host"
	// JobFile is where a sidecar finds its [agent.Pod].
	JobFile = "/run/usher-job/job.json"
	// A pod that is deleted has this long, after its server's own grace, to report its end; and longer to upload a world.
	reportGrace, saveGrace = 15 * time.Second, 30 * time.Minute
)

func podName(process string) string { return "usher-" + strings.TrimPrefix(process, "proc_") }

// protection keeps autoscalers and evictions from a pod with a match. A pod with no controller would otherwise hold up its node even as a spare.
func protection(hasMatch bool) (labels, notes map[string]string) {
	is, isNot := strconv.FormatBool(hasMatch), strconv.FormatBool(!hasMatch)
	return map[string]string{matchLabel: is}, map[string]string{"cluster-autoscaler.kubernetes.io/safe-to-evict": isNot, "karpenter.sh/do-not-disrupt": is}
}

func merged(all ...map[string]string) map[string]string {
	sum := map[string]string{}
	for _, each := range all {
		maps.Copy(sum, each)
	}
	return sum
}

// manifest returns a process's pod, and the data of its secret.
func (c *Cluster) manifest(job *agent.Pod) (*corev1.Pod, map[string][]byte, error) {
	start, d, pod := job.Start, &job.Start.Start.Deployment, c.template.DeepCopy()
	labels, notes := protection(len(start.Start.Rooms) > 0)
	pod.ObjectMeta = metav1.ObjectMeta{
		Name:        podName(start.Process),
		Labels:      merged(pod.Labels, labels, map[string]string{agentLabel: c.name}),
		Annotations: merged(pod.Annotations, notes, map[string]string{processNote: path.Join(start.Env, start.Fleet, start.Process), "kubectl.kubernetes.io/default-container": gameContainer}),
	}
	grace, spec := time.Duration(d.StopGraceMS)*time.Millisecond+reportGrace, &pod.Spec
	if len(d.Persist) > 0 {
		grace += saveGrace
	}
	spec.RestartPolicy, spec.TerminationGracePeriodSeconds = corev1.RestartPolicyNever, new(int64(grace/time.Second))
	spec.ShareProcessNamespace, spec.AutomountServiceAccountToken, spec.EnableServiceLinks = new(true), new(false), new(false)
	spec.Volumes = append(spec.Volumes,
		corev1.Volume{Name: "usher", VolumeSource: corev1.VolumeSource{EmptyDir: new(corev1.EmptyDirVolumeSource)}},
		corev1.Volume{Name: "usher-job", VolumeSource: corev1.VolumeSource{Secret: &corev1.SecretVolumeSource{SecretName: pod.Name, DefaultMode: new(int32(0o400))}}})
	c.pack(spec)

	text, _ := json.Marshal(job) // it came as JSON
	data := map[string][]byte{path.Base(JobFile): text}
	c.fillSidecar(named(&spec.InitContainers, sidecarContainer))
	return pod, data, c.fillGame(named(&spec.Containers, gameContainer), job, data)
}

// named returns the template's container of a name, or adds one.
func named(containers *[]corev1.Container, name string) *corev1.Container {
	at := slices.IndexFunc(*containers, func(c corev1.Container) bool { return c.Name == name })
	if at < 0 {
		at, *containers = len(*containers), append(*containers, corev1.Container{Name: name})
	}
	return &(*containers)[at]
}

// pack prefers nodes that have game pods already, so that the others can go.
func (c *Cluster) pack(spec *corev1.PodSpec) {
	spec.Affinity = cmp.Or(spec.Affinity, new(corev1.Affinity))
	spec.Affinity.PodAffinity = cmp.Or(spec.Affinity.PodAffinity, new(corev1.PodAffinity))
	terms := &spec.Affinity.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	*terms = append(*terms, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{
		TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{agentLabel: c.name}},
	}})
}

func (c *Cluster) fillSidecar(sidecar *corev1.Container) {
	sidecar.Image, sidecar.ImagePullPolicy = c.config.SidecarImage, corev1.PullPolicy(c.config.ImagePullPolicy)
	sidecar.Args, sidecar.RestartPolicy = []string{"sidecar"}, new(corev1.ContainerRestartPolicyAlways)
	sidecar.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	sidecar.Lifecycle = &corev1.Lifecycle{PostStart: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"usher", "sidecar", "await"}}}}
	sidecar.Env = append(sidecar.Env, corev1.EnvVar{Name: "GOMAXPROCS", Value: "1"})
	sidecar.VolumeMounts = append(sidecar.VolumeMounts,
		corev1.VolumeMount{Name: "usher", MountPath: inpod.Volume}, corev1.VolumeMount{Name: "usher-job", MountPath: path.Dir(JobFile), ReadOnly: true})
	// It must see the sockets and files of a game that runs as any user, and signal it.
	sidecar.SecurityContext = &corev1.SecurityContext{
		RunAsUser: new(int64(0)), RunAsNonRoot: new(false), AllowPrivilegeEscalation: new(false),
		Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"CHOWN", "DAC_OVERRIDE", "FOWNER", "KILL", "SYS_PTRACE"}},
	}
	if sidecar.Resources.Requests == nil {
		sidecar.Resources.Requests = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("10m"), corev1.ResourceMemory: resource.MustParse("32Mi")}
	}
}

func (c *Cluster) fillGame(game *corev1.Container, job *agent.Pod, secret map[string][]byte) error {
	d := &job.Start.Start.Deployment
	// usher's own image has next to nothing, and so stands for an empty one.
	game.Image, game.ImagePullPolicy = cmp.Or(d.Image, d.BaseImage, c.config.SidecarImage), corev1.PullPolicy(c.config.ImagePullPolicy)
	if digest := job.Start.Start.ImageDigest; digest != "" && !strings.Contains(game.Image, "@") {
		game.Image += "@" + digest
	}
	game.Env = append(game.Env, corev1.EnvVar{Name: inpod.Marker, Value: "1"})
	game.VolumeMounts = append(game.VolumeMounts, corev1.VolumeMount{Name: "usher", MountPath: inpod.Volume})
	game.SecurityContext = cmp.Or(game.SecurityContext, &corev1.SecurityContext{AllowPrivilegeEscalation: new(false)})
	for _, port := range job.Ports {
		protocol := corev1.ProtocolTCP
		if port.Transport == api.TransportUDP {
			protocol = corev1.ProtocolUDP
		}
		game.Ports = append(game.Ports, corev1.ContainerPort{ContainerPort: int32(port.Inside), HostPort: int32(port.Public), Protocol: protocol})
	}
	limit(game, corev1.ResourceCPU, resource.NewMilliQuantity(int64(d.CPU*1000), resource.DecimalSI))
	limit(game, corev1.ResourceMemory, resource.NewQuantity(int64(d.MemoryMB)<<20, resource.BinarySI))
	if d.Build != "" {
		game.WorkingDir = inpod.BuildMount
		game.VolumeMounts = append(game.VolumeMounts, corev1.VolumeMount{Name: "usher", SubPath: inpod.BuildFolder, MountPath: inpod.BuildMount})
	}
	if len(d.Command) > 0 {
		game.Command, game.Args = []string{shim.PodProgram, job.Dir()}, nil
		return nil
	}
	game.Stdin = true
	return addVariables(game, job, secret)
}

func limit(game *corev1.Container, name corev1.ResourceName, amount *resource.Quantity) {
	for _, list := range []*corev1.ResourceList{&game.Resources.Requests, &game.Resources.Limits} {
		if !amount.IsZero() && *list == nil {
			*list = corev1.ResourceList{}
		}
		if !amount.IsZero() {
			(*list)[name] = *amount
		}
	}
}

// addVariables keeps their values in the pod's secret, where Kubernetes also expands no $(NAME).
func addVariables(game *corev1.Container, job *agent.Pod, secret map[string][]byte) error {
	const unknownHost = "\x00"
	pairs, err := job.Variables(unknownHost)
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		from := &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + hostNote + "']"}}
		if key := fmt.Sprint("env-", i); value != unknownHost {
			secret[key] = []byte(value)
			from = &corev1.EnvVarSource{SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: podName(job.Start.Process)}, Key: key}}
		}
		game.Env = append(game.Env, corev1.EnvVar{Name: name, ValueFrom: from})
	}
	return err
}
