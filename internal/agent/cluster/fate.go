package cluster

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/usher-rooms/usher/internal/hosting/agentapi"
)

const (
	// stumbleFor is how long a registry, or whatever else holds a container back, may fail.
	stumbleFor = 30 * time.Second
	// longestStart bounds a pull. longestSilence is when a pod whose sidecar never calls is given up.
	longestStart, longestSilence = 30 * time.Minute, 30 * time.Minute
	// overdueAfter is how long after its grace a deleted pod may stay, before its node counts as lost.
	overdueAfter = 10 * time.Second
)

// hopeless matches why a container waits, when more time will not help.
var hopeless = regexp.MustCompile(`(?i)^(ErrImageNeverPull|InvalidImageName|CreateContainerError|RunContainerError|PostStartHookError|CrashLoopBackOff)|not found|denied|unauthorized`)

func failed(kind agentapi.Failure, cause string) agentapi.ProcessReport {
	return agentapi.ProcessReport{Failure: kind, Error: strings.ToValidUTF8(cause[:min(len(cause), agentapi.ErrorBytes)], "")}
}

func gameOf(pod *corev1.Pod) (state corev1.ContainerState) {
	if pod != nil {
		if i := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == gameContainer }); i >= 0 {
			state = pod.Status.ContainerStatuses[i].State
		}
	}
	return state
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	if i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		return pod.Status.Conditions[i]
	}
	return corev1.PodCondition{}
}

// hasBegun reports whether its sidecar speaks for it by now.
func (p *pod) hasBegun() bool {
	game := gameOf(p.object)
	return p.ran || game.Running != nil || game.Terminated != nil
}

// judge ends a process if its pod shows that it is over. Otherwise it returns what the pod waits for, if anything. It needs the lock.
func (c *Cluster) judge(p *pod) (waiting string) {
	pod := p.object
	switch {
	case p.end != nil:
	case pod == nil:
		return "its pod is being made"
	case p.deleted, pod.Status.Phase == corev1.PodSucceeded, pod.Status.Phase == corev1.PodFailed:
		c.finish(p, endOf(pod, p.deleted))
	case pod.DeletionTimestamp != nil && time.Since(pod.DeletionTimestamp.Time) > overdueAfter:
		c.finish(p, failed(agentapi.FailureLost, "its pod was deleted, and its node "+pod.Spec.NodeName+" does not answer"))
	case !p.hasBegun():
		waiting, overdue := c.waitOf(p)
		if !overdue {
			return waiting
		}
		c.finish(p, failed(agentapi.FailureStart, waiting))
	case time.Since(p.heardAt) > longestSilence:
		c.finish(p, failed(agentapi.FailureLost, "its sidecar is silent"))
	}
	return ""
}

func endOf(pod *corev1.Pod, deleted bool) agentapi.ProcessReport {
	ended, disruption := gameOf(pod).Terminated, conditionOf(pod, corev1.DisruptionTarget)
	switch {
	case disruption.Status == corev1.ConditionTrue:
		return failed(agentapi.FailureLost, "its pod was evicted: "+cmp.Or(pod.Status.Message, disruption.Message))
	case deleted || pod.DeletionTimestamp != nil:
		return failed(agentapi.FailureLost, "its pod was deleted")
	case pod.Status.Reason != "" || ended == nil:
		return failed(agentapi.FailureLost, "its node ended its pod: "+pod.Status.Reason+": "+pod.Status.Message)
	case ended.Reason == "StartError":
		return failed(agentapi.FailureStart, "its container did not start: "+ended.Message)
	case ended.Reason == "OOMKilled":
		return agentapi.ProcessReport{ExitCode: new(int(ended.ExitCode)), Error: "it ran out of memory"}
	}
	return agentapi.ProcessReport{ExitCode: new(int(ended.ExitCode))}
}

// waitOf says what a pod that has not begun waits for, and whether that has taken too long.
func (c *Cluster) waitOf(p *pod) (cause string, overdue bool) {
	pod, scheduled := p.object, conditionOf(p.object, corev1.PodScheduled)
	if pod.Spec.NodeName == "" {
		message := cmp.Or(scheduled.Message, "it has not been scheduled yet")
		if time.Since(pod.CreationTimestamp.Time) > c.config.WaitForNode {
			return fmt.Sprintf("no node took its pod within %v: %s", c.config.WaitForNode, message), true
		}
		return "its pod waits for a node: " + message, false
	}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := container.State.Waiting
		if waiting == nil || waiting.Reason == "PodInitializing" || waiting.Reason == "ContainerCreating" {
			continue
		}
		p.troubleAt, cause = cmp.Or(p.troubleAt, time.Now()), waiting.Reason+": "+waiting.Message
		overdue = hopeless.MatchString(cause) && waiting.Reason != "CreateContainerConfigError" || time.Since(p.troubleAt) > stumbleFor
		if last := container.LastTerminationState.Terminated; last != nil && last.Message != "" {
			cause += ": " + last.Message
		}
		return fmt.Sprintf("its container %s, of the image %s, cannot start: %s", container.Name, container.Image, cause), overdue
	}
	return "its pod is starting on node " + pod.Spec.NodeName, !scheduled.LastTransitionTime.IsZero() && time.Since(scheduled.LastTransitionTime.Time) > longestStart
}
