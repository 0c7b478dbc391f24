// Package clusterproc runs a real Kubernetes cluster, for tests and benchmarks. Its control plane and each of its nodes
// have a network, mounts and processes of their own, which end with the caller. One link joins it to this machine, and leads no further.
package clusterproc
