package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-rooms/usher/internal/support/wait"
)

// Another copy takes over within these two together, which is well within the time after which rooms are stale.
const leaseLasts, renewEvery = 6 * time.Second, time.Second

var errReplaced = errors.New("another copy of the agent has taken over this cluster")

// lease is the right to act for a region of a namespace.
type lease struct {
	*kube
	name, holder string
	// seen is the version that another holder last wrote, and seenAt when that was noticed. No other clock is trusted.
	seen   string
	seenAt time.Time
}

// take acquires or renews the lease. It reports false while another holds it.
func (l *lease) take(ctx context.Context) (held bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, leaseLasts/2)
	defer cancel()
	found := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: l.name}}
	write := l.in(l.leases.Put(), "leases", l.name)
	if err := do(ctx, l.in(l.leases.Get(), "leases", l.name), found); apierrors.IsNotFound(err) {
		write = l.in(l.leases.Post(), "leases", "")
	} else if err != nil {
		return false, err
	}
	if holder := found.Spec.HolderIdentity; holder != nil && *holder != "" && *holder != l.holder {
		if found.ResourceVersion != l.seen {
			l.seen, l.seenAt = found.ResourceVersion, time.Now()
		}
		if time.Since(l.seenAt) < leaseLasts {
			return false, nil
		}
	}
	found.Spec = coordinationv1.LeaseSpec{HolderIdentity: &l.holder, LeaseDurationSeconds: new(int32(leaseLasts / time.Second)), RenewTime: new(metav1.NowMicro())}
	err = do(ctx, write.Body(found), nil)
	return err == nil, err
}

// release lets the next copy begin at once.
func (l *lease) release(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	patch := fmt.Sprintf(`[{"op": "test", "path": "/spec/holderIdentity", "value": %q}, {"op": "remove", "path": "/spec/holderIdentity"}]`, l.holder)
	_ = do(ctx, l.in(l.leases.Patch("application/json-patch+json"), "leases", l.name).Body([]byte(patch)), nil) // or it runs out
}

// awaitLease fails only if the cluster refuses this agent.
func (c *Cluster) awaitLease(ctx context.Context) error {
	for told := ""; ; {
		held, err := c.lease.take(ctx)
		if held || isRefusal(err) || apierrors.IsUnauthorized(err) {
			return err
		}
		if message := "another copy of the agent acts for this cluster, and this one stands by"; err == nil && told != message {
			told = message
			c.log.Info().Msg(message)
		} else if err != nil && told == "" && ctx.Err() == nil {
			told = "away"
			c.log.Warn().Err(err).Msg("the cluster does not answer; trying again")
		}
		if !wait.For(ctx, renewEvery/2) {
			return ctx.Err()
		}
	}
}

// keepLease returns when another copy has taken over. Meanwhile an agent that cannot renew starts nothing, and its matches go on.
func (c *Cluster) keepLease(ctx context.Context) error {
	for wait.For(ctx, renewEvery) {
		held, err := c.lease.take(ctx)
		if !held && err == nil {
			return errReplaced
		}
		if ctx.Err() == nil {
			c.locked(func() { c.noteContact(err) })
		}
	}
	return nil
}

// noteContact has usher told at once that the cluster has gone or is back, in the sidecars' reports too. It needs the lock.
func (c *Cluster) noteContact(err error) {
	switch wasAway := c.described.Unable != ""; {
	case err != nil && !wasAway:
		c.described.Unable = "its agent cannot reach the cluster"
		c.log.Warn().Err(err).Msg("the cluster does not answer, so no pod is started; those that run play on")
	case err == nil && wasAway:
		c.described.Unable = ""
		c.log.Info().Msg("the cluster answers again")
	default:
		return
	}
	wait.Wake(c.changed)
}

// identify returns the machine's token, which the first agent of a region makes and keeps in the cluster.
func (c *Cluster) identify(ctx context.Context) (string, error) {
	const key = "token"
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: c.name}, Data: map[string][]byte{key: []byte(rand.Text())}}
	err := do(ctx, c.in(c.core.Get(), "secrets", c.name), secret)
	if apierrors.IsNotFound(err) {
		err = do(ctx, c.in(c.core.Post(), "secrets", "").Body(secret), nil)
	}
	return string(secret.Data[key]), err
}

// protectMatches has Kubernetes refuse to evict a pod with a match. Such pods have no controller, so only a least number works.
func (c *Cluster) protectMatches(ctx context.Context) error {
	budget := fmt.Sprintf(`{"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": %q},
		"spec": {"minAvailable": 1000000, "selector": {"matchLabels": {%q: %[1]q, %[3]q: "true"}}}}`, c.name, agentLabel, matchLabel)
	create := c.core.Post().AbsPath("/apis/policy/v1/namespaces", c.namespace, "poddisruptionbudgets").SetHeader("Content-Type", "application/json")
	return unless(apierrors.IsAlreadyExists, do(ctx, create.Body([]byte(budget)), nil))
}
