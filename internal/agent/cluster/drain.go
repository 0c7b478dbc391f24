package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/usher-rooms/usher/registry/api"
)

// Drain drains the cluster, and returns its id. With untilEmpty it returns only when its last pod has gone.
// With no pod it then does not need usher, so that an installation which never worked can be removed.
func Drain(ctx context.Context, config Config, drain api.MachineDrain, untilEmpty bool) (machine string, err error) {
	c, err := open(config)
	if err == nil {
		err = lacksRights(c.link(ctx))
	}
	if err != nil {
		return "", err
	}
	hasPods := func() (bool, error) {
		pods := new(corev1.PodList)
		err := do(ctx, c.in(c.core.Get(), "pods", "").Param("labelSelector", agentLabel+"="+c.name), pods)
		return len(pods.Items) > 0 || err != nil && !isRefusal(err), err
	}
	if busy, err := hasPods(); untilEmpty && !busy && err == nil {
		if err := c.usher.Drain(ctx, drain, false, nil); err != nil {
			c.log.Warn().Err(err).Msg("usher has not taken the drain, but the cluster has no pod")
		}
		return c.id, nil
	}
	return c.id, c.usher.Drain(ctx, drain, untilEmpty, hasPods)
}
