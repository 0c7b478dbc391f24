package cluster

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/cache"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
	"github.com/usher-rooms/usher/registry/api"
)

// pod is a process. The cluster's lock guards it, but for its names and channels.
type pod struct {
	env, fleet, id string
	log            *podLog
	// changed wakes its goroutine, ordered its sidecar's poll, and obeyed whoever waits for that.
	changed, ordered, obeyed chan struct{}

	// object is nil until Kubernetes has it, and is never changed.
	object  *corev1.Pod
	ports   []int
	deleted bool
	// heardAt is when its sidecar last called, or this agent first knew of it. troubleAt is when a pull began to fail.
	// openedAt is when it was last given a room.
	heardAt, troubleAt, openedAt time.Time
	// These are from its sidecar's reports. hasMatch is nil until one has come.
	ran, wasReady bool
	hasMatch      *bool
	load          api.Load
	// orders wait for its sidecar. lines has the last that it may answer.
	orders []agentapi.Order
	lines  []string

	// end is set once it has stopped, and reported once usher knows.
	end      *agentapi.ProcessReport
	reported bool
}

// add makes a pod known, and sees it through to its removal. job is nil for one that an earlier agent has made. It needs the lock.
func (c *Cluster) add(ctx context.Context, env, fleet, id string, job *agent.Pod) *pod {
	signal := func() chan struct{} { return make(chan struct{}, 1) }
	p := &pod{env: env, fleet: fleet, id: id, changed: signal(), ordered: signal(), obeyed: signal(), heardAt: time.Now(), log: newPodLog(filepath.Join(c.logsDir, id))}
	c.pods[id] = p
	c.tasks.Go(func() {
		if job != nil {
			c.create(ctx, p, job)
		} else {
			c.endIfHalfMade(ctx, p)
		}
		c.keepMarked(ctx, p)
		c.remove(ctx, p)
	})
	return p
}

func (c *Cluster) notePod(ctx context.Context, event any, deleted bool) {
	if missed, is := event.(cache.DeletedFinalStateUnknown); is {
		event = missed.Obj
	}
	object := event.(*corev1.Pod)
	names := strings.Split(object.Annotations[processNote], "/")
	if len(names) != 3 || podName(names[2]) != object.Name {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.pods[names[2]]
	if p == nil && deleted {
		return
	} else if p == nil {
		p = c.add(ctx, names[0], names[1], names[2], nil)
	}
	p.object, p.deleted, p.ports = object, deleted, nil
	for _, container := range object.Spec.Containers {
		for _, port := range container.Ports {
			p.ports = append(p.ports, int(port.HostPort))
		}
	}
	// Its log goes with it.
	if object.DeletionTimestamp != nil && p.end == nil {
		c.follow(ctx, p)
	}
	wait.Wake(p.changed)
	wait.Wake(c.changed)
}

// finish ends a process, unless it has ended. It needs the lock.
func (c *Cluster) finish(p *pod, end agentapi.ProcessReport) {
	if p.end == nil {
		end.Env, end.Fleet, end.ID, end.Status, end.Bound = p.env, p.fleet, p.id, api.ProcessStopped, end.Bound || p.wasReady
		p.end = &end
		c.log.Info().Str("process", p.id).Str("failure", string(end.Failure)).Str("cause", end.Error).Any("exit_code", end.ExitCode).Msg("a process has stopped")
		wait.Wake(p.changed)
		wait.Wake(c.changed)
	}
}

// pass queues an order for the sidecar. One that is lost with this agent comes again after the sidecar's next report. It needs the lock.
func (p *pod) pass(order agentapi.Order) {
	const most = 1000
	p.orders = slices.DeleteFunc(p.orders, func(earlier agentapi.Order) bool { return earlier.ID == order.ID })
	p.orders = append(p.orders[max(0, len(p.orders)-most):], order)
	if order.Do == agentapi.DoInput {
		p.lines = append(p.lines[max(0, len(p.lines)-most):], order.ID)
	}
	wait.Wake(p.ordered)
}

// create makes a pod and then its secret, which thus goes with it.
func (c *Cluster) create(ctx context.Context, p *pod, job *agent.Pod) {
	const patience = 30 * time.Second
	wanted, data, err := c.manifest(job)
	if err == nil {
		made, trying := new(corev1.Pod), time.Now()
		for retry := (wait.Backoff{}); ; {
			if err = do(ctx, c.in(c.core.Post(), "pods", "").Body(wanted), made); apierrors.IsAlreadyExists(err) {
				err = do(ctx, c.in(c.core.Get(), "pods", wanted.Name), made)
			}
			if err == nil {
				owner := metav1.OwnerReference{APIVersion: "v1", Kind: "Pod", Name: made.Name, UID: made.UID}
				secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: made.Name, OwnerReferences: []metav1.OwnerReference{owner}}, Data: data, Immutable: new(true)}
				err = unless(apierrors.IsAlreadyExists, do(ctx, c.in(c.core.Post(), "secrets", "").Body(secret), nil))
			}
			if err == nil || isRefusal(err) || time.Since(trying) > patience || !retry.Pause(ctx) {
				break
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		c.locked(func() { c.finish(p, failed(agentapi.FailureStart, "its pod cannot be made: "+err.Error())) })
	}
}

// endIfHalfMade finds a pod whose agent stopped before it made the secret. Kubernetes would wait for that without end.
func (c *Cluster) endIfHalfMade(ctx context.Context, p *pod) {
	for retry := (wait.Backoff{}); ; {
		waits := false
		if c.locked(func() { waits = p.end == nil && !p.hasBegun() }); !waits {
			return
		}
		err := do(ctx, c.in(c.core.Get(), "secrets", podName(p.id)), nil)
		if apierrors.IsNotFound(err) {
			c.locked(func() { c.finish(p, failed(agentapi.FailureLost, "its agent stopped while it made the pod")) })
		}
		if err == nil || isRefusal(err) || !retry.Pause(ctx) {
			return
		}
	}
}

// keepMarked keeps a pod's protection and its node's address on it, until its process has stopped.
func (c *Cluster) keepMarked(ctx context.Context, p *pod) {
	for pause, over := time.Duration(0), false; wait.ForOr(ctx, pause, p.changed); {
		var patch struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
		}
		c.locked(func() {
			if over = p.end != nil; over || p.object == nil {
				return
			}
			labels, notes := p.object.Labels, p.object.Annotations
			if p.hasMatch != nil && labels[matchLabel] != strconv.FormatBool(*p.hasMatch) {
				patch.Metadata.Labels, patch.Metadata.Annotations = protection(*p.hasMatch)
			}
			if host := addressOf(c.nodeOf(p.object)); host != notes[hostNote] && host != "" {
				patch.Metadata.Annotations = merged(patch.Metadata.Annotations, map[string]string{hostNote: host})
			}
		})
		if pause = time.Minute; over {
			return
		} else if patch.Metadata.Annotations != nil {
			text, _ := json.Marshal(patch) // it has only text
			if do(ctx, c.in(c.core.Patch(types.MergePatchType), "pods", podName(p.id)).Body(text), nil) != nil {
				pause = time.Second
			}
		}
	}
}

// remove takes a stopped process's log, and deletes its pod once usher knows of the end.
func (c *Cluster) remove(ctx context.Context, p *pod) {
	c.finishLog(ctx, p)
	wait.Wake(c.changed)
	reported, keepsLogs := false, false
	for pause := time.Duration(0); !reported; pause = time.Second {
		if !wait.ForOr(ctx, pause, p.changed) {
			return
		}
		c.locked(func() { reported, keepsLogs = p.reported, c.keepsLogs })
	}
	// Nothing of value runs in it now, and the kubelet of a lost node would never confirm.
	for unless(apierrors.IsNotFound, do(ctx, c.in(c.core.Delete(), "pods", podName(p.id)).Body(&metav1.DeleteOptions{GracePeriodSeconds: new(int64(0))}), nil)) != nil {
		if !wait.For(ctx, time.Second) {
			return
		}
	}
	if keepsLogs {
		c.sendLastLog(ctx, p)
	}
	// Orders and events about it may still be on their way.
	if wait.For(ctx, time.Minute) {
		c.locked(func() { delete(c.pods, p.id) })
		c.sweepLogs()
	}
}
