// Package manual holds the README and the guides to the product: it runs their commands, and follows their links.
package manual
