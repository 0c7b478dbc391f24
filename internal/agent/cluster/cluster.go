// Package cluster is the agent of one Kubernetes cluster in one region. To usher it is one machine, whose processes are pods.
//
// Each pod's sidecar is an agent for its one server, and takes this agent for usher. This one makes and removes the pods, passes
// orders and reports between usher and the sidecars, and speaks for a pod before its server runs and after it has ended.
// All that it must remember is in the cluster.
package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// Cluster is a running agent.
type Cluster struct {
	*kube
	config   Config
	log      zerolog.Logger
	template *corev1.Pod
	// name is that of its secret, lease and disruption budget, and labels its pods.
	name, id, token string
	lease           *lease
	usher           agent.Link
	nodes           cache.Store
	// logsDir has the output that was fetched.
	logsDir string
	// changed wakes the loop that reports and acts.
	changed chan struct{}
	tasks   sync.WaitGroup

	// mu guards what follows, and each pod.
	mu        sync.Mutex
	pods      map[string]*pod
	nextPort  int
	keepsLogs bool
	// described is the cluster as its last report had it, but for Unable, which is always current.
	described agentapi.Machine
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// open connects to the cluster, and does nothing there.
func open(config Config) (c *Cluster, err error) {
	config.Region, config.Ports = cmp.Or(config.Region, agent.DefaultRegion), cmp.Or(config.Ports, DefaultPorts)
	region := notInName.ReplaceAllString(strings.ToLower(config.Region), "-")
	c = &Cluster{
		config: config, log: config.Log, pods: map[string]*pod{}, changed: make(chan struct{}, 1),
		name: fmt.Sprintf("usher-%.30s-%.8s", region, agentapi.Hash(config.Region)),
	}
	if c.template, err = config.template(); err == nil {
		c.kube, err = connect(config.Namespace)
	}
	return c, err
}

// link makes it the machine of its namespace and region.
func (c *Cluster) link(ctx context.Context) (err error) {
	c.token, err = c.identify(ctx)
	c.id = agentapi.MachineID(fmt.Sprintf("cluster-%.30s", c.namespace), c.token)
	c.usher = agent.NewLink(c.config.Config, c.id, c.token)
	return err
}

// Run acts for the cluster until ctx ends, once no other copy does. Its pods play on after it.
func Run(ctx context.Context, config Config) error {
	c, err := open(config)
	if err != nil {
		return err
	}
	host, _ := os.Hostname() // it is only for people
	c.lease = &lease{kube: c.kube, name: c.name, holder: host + "-" + rand.Text()[:8]}
	if err := c.awaitLease(ctx); err != nil {
		return lacksRights(err)
	}
	defer c.lease.release(ctx)
	if c.logsDir, err = os.MkdirTemp("", "usher-logs"); err != nil {
		return err
	}
	defer os.RemoveAll(c.logsDir)
	defer c.tasks.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	loops, ctx := errgroup.WithContext(ctx)
	loops.Go(func() error { return c.keepLease(ctx) })
	loops.Go(func() error { return c.act(ctx, loops) })
	return loops.Wait()
}

func (c *Cluster) act(ctx context.Context, loops *errgroup.Group) (err error) {
	if err = c.link(ctx); err == nil {
		err = cmp.Or(c.protectMatches(ctx), c.watch(ctx))
	}
	if err != nil {
		return lacksRights(err)
	}
	gateway, err := c.listen(ctx)
	if err != nil {
		return err
	}
	defer gateway.Close()
	c.log.Info().Str("machine", c.id).Str("region", c.config.Region).Str("runtime", string(c.config.Runtime)).Str("namespace", c.namespace).
		Str("sidecar_url", c.config.SidecarURL).Msg("the agent is running")
	wait.Wake(c.changed)
	for welcomed := false; wait.ForOr(ctx, agentapi.ReportEvery*9/10, c.changed); {
		switch err := c.report(ctx); {
		case err != nil && !welcomed && !agent.Transient(err):
			return fmt.Errorf("usher at %s refuses this agent: %w", c.config.URL, err)
		case err == nil && !welcomed:
			welcomed = true
			loops.Go(func() error { c.takeOrders(ctx); return nil })
		case err != nil:
			wait.For(ctx, agentapi.ReportEvery/4)
		}
	}
	return nil
}

func lacksRights(err error) error {
	if isRefusal(err) {
		return fmt.Errorf("the cluster refuses this agent: %w; it needs the rights that the Helm chart gives it, in a --namespace that exists", err)
	}
	return err
}

// watch returns once it knows the cluster's nodes, and its own pods.
func (c *Cluster) watch(ctx context.Context) error {
	own := func(options *metav1.ListOptions) { options.LabelSelector = agentLabel + "=" + c.name }
	// An informer would wait for ever for rights that it lacks.
	if err := errors.Join(do(ctx, c.core.Get().Resource("nodes").Param("limit", "1"), nil), do(ctx, c.in(c.core.Get(), "pods", "").Param("limit", "1"), nil)); err != nil {
		return err
	}
	var nodes, pods cache.Controller
	c.nodes, nodes = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(c.core, "nodes", "", func(*metav1.ListOptions) {}), ObjectType: new(corev1.Node),
		Handler: cache.ResourceEventHandlerFuncs{
			UpdateFunc: func(before, now any) { c.noteNode(before.(*corev1.Node), now.(*corev1.Node)) }, DeleteFunc: c.loseNode,
		},
	})
	_, pods = cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewFilteredListWatchFromClient(c.core, "pods", c.namespace, own), ObjectType: new(corev1.Pod),
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(now any) { c.notePod(ctx, now, false) },
			UpdateFunc: func(_, now any) { c.notePod(ctx, now, false) },
			DeleteFunc: func(last any) { c.notePod(ctx, last, true) },
		},
	})
	for _, informer := range []cache.Controller{nodes, pods} {
		c.tasks.Go(func() { informer.RunWithContext(ctx) })
		if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			return ctx.Err()
		}
	}
	return nil
}

func (c *Cluster) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}
