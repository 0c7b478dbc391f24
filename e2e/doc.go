// Package e2e tests usher and its example programs together, as real processes on a real Redis.
package e2e
