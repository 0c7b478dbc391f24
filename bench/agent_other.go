//go:build unix && !linux

package main

import "errors"

func agentMeasures() []measure {
	const name = "Room in a process or container, and Agent watching"
	return []measure{{name, func(*rig) []row { return skipped(name, errors.New("an agent needs Linux")) }}}
}

func cpuMeasures() []measure {
	const name = "CPU for a beat, and Idle fleets"
	return []measure{{name, func(*rig) []row { return skipped(name, errors.New("reading another process's CPU time needs Linux")) }}}
}

func connectionMeasures() []measure {
	const name = "Memory for a connection"
	return []measure{{name, func(*rig) []row { return skipped(name, errors.New("reading another process's memory needs Linux")) }}}
}
