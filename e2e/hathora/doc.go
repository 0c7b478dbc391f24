// Package hathora tests Hathora's API from end to end. The scripts in scripts/ call a real usher through
// Hathora's own SDK, unpatched, which `make test` installs.
package hathora
