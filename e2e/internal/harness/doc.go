// Package harness runs real programs for the tests in e2e.
package harness
