package cluster

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/usher-rooms/usher/internal/agent"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

// nodeOf returns nil for a pod that has none.
func (c *Cluster) nodeOf(pod *corev1.Pod) *corev1.Node {
	if pod == nil {
		return nil
	}
	found, _, _ := c.nodes.GetByKey(pod.Spec.NodeName) // a store in memory cannot fail
	node, _ := found.(*corev1.Node)
	return node
}

// addressOf is where players reach a node, or "".
func addressOf(node *corev1.Node) string {
	if node == nil {
		return ""
	}
	for _, kind := range []corev1.NodeAddressType{corev1.NodeExternalIP, corev1.NodeExternalDNS, corev1.NodeInternalIP} {
		if i := slices.IndexFunc(node.Status.Addresses, func(a corev1.NodeAddress) bool { return a.Type == kind }); i >= 0 {
			return node.Status.Addresses[i].Address
		}
	}
	return ""
}

// isLeaving is true of a node that is cordoned, or that an autoscaler is about to remove.
func isLeaving(node *corev1.Node) bool {
	return node != nil && (node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
		return taint.Key == "ToBeDeletedByClusterAutoscaler" || taint.Key == "karpenter.sh/disrupted"
	}))
}

// noteNode has the pods of a node report at once when it is cordoned, or no longer is.
func (c *Cluster) noteNode(before, now *corev1.Node) {
	if isLeaving(before) == isLeaving(now) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pods {
		if p.object != nil && p.object.Spec.NodeName == now.Name {
			p.pass(agentapi.Order{ID: "report " + now.ResourceVersion, Env: p.env, Fleet: p.fleet, Process: p.id, Do: agentapi.DoReport})
		}
	}
}

// loseNode ends the processes of a node that was removed. Kubernetes takes a minute to delete their pods.
func (c *Cluster) loseNode(last any) {
	name, _ := cache.DeletionHandlingMetaNamespaceKeyFunc(last) // every node has one
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pods {
		if p.object != nil && p.object.Spec.NodeName == name {
			c.finish(p, failed(agentapi.FailureLost, "its node "+name+" was removed"))
		}
	}
}

// takePorts returns the least used ports at some offsets, going round the range. Pods that share a number go to different nodes. It needs the lock.
func (c *Cluster) takePorts(uses map[int]int, offsets ...int) []int {
	low, high, _ := agent.ParsePorts(c.config.Ports) // Check has parsed them
	best, fewest := 0, -1
	for i := 0; i <= high-low && fewest != 0; i++ {
		first, most := low+(c.nextPort+i)%(high-low+1), 0
		for _, offset := range offsets {
			most = max(most, uses[first+offset])
		}
		if first+slices.Max(offsets) <= high && most < ownPort && (fewest < 0 || most < fewest) {
			best, fewest = first, most
		}
	}
	if fewest < 0 {
		return nil
	}
	c.nextPort = best - low + 1
	ports := make([]int, len(offsets))
	for i, offset := range offsets {
		ports[i], uses[best+offset] = best+offset, ownPort
	}
	return ports
}

// ownPort is the count of a port that the same pod has taken already.
const ownPort = 1 << 30
