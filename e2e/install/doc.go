// Package install tests each way to get usher, from a git repository of its own outside the checkout.
package install
