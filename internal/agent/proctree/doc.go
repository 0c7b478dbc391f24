// Package proctree tells processes apart and finds their descendants, on Linux.
package proctree
