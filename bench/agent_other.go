//go:build unix && !linux

package main

import "errors"

func agentMeasures() []measure {
	const name = "Room in a process or container, and Agent watching"
	return []measure{{name, func(*rig) []row { return skipped(name, errors.New("an agent needs Linux")) }}}
}
