package proctree

import "time"

// Census is the machine's processes at one time.
type Census struct {
	byPID    map[int]Process
	byParent map[int][]Process
}

// TakeCensus reads [All].
func TakeCensus() (Census, error) {
	all, err := All()
	c := Census{byPID: make(map[int]Process, len(all)), byParent: map[int][]Process{}}
	for _, p := range all {
		c.byPID[p.PID], c.byParent[p.Parent] = p, append(c.byParent[p.Parent], p)
	}
	return c, err
}

// Descendants returns what was below a process, parents first.
func (c Census) Descendants(pid int) []Process {
	found, _ := descend(pid, func(pid int) ([]Process, error) { return c.byParent[pid], nil }) // only a reading can fail
	return found
}

// Use adds up the processor time and the resident bytes of what is below a process, and
// withRoot of that process too. The time includes that of the children that have been reaped.
func (c Census) Use(pid int, withRoot bool) (spent time.Duration, resident int64) {
	root, found := c.byPID[pid]
	if !found {
		return 0, 0
	}
	if spent = root.ReapedCPU; withRoot {
		spent, resident = spent+root.CPU, root.Resident
	}
	for _, p := range c.Descendants(pid) {
		spent, resident = spent+p.CPU+p.ReapedCPU, resident+p.Resident
	}
	return spent, resident
}
