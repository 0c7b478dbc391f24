package proctree

import "time"

// Snapshot is the machine's processes at one time.
type Snapshot struct {
	byPID    map[int]Process
	byParent map[int][]Process
}

// TakeSnapshot reads [All].
func TakeSnapshot() (Snapshot, error) {
	all, err := All()
	s := Snapshot{byPID: make(map[int]Process, len(all)), byParent: map[int][]Process{}}
	for _, p := range all {
		s.byPID[p.PID], s.byParent[p.Parent] = p, append(s.byParent[p.Parent], p)
	}
	return s, err
}

// Descendants returns what was below a process, parents first.
func (s Snapshot) Descendants(pid int) []Process {
	found, _ := descend(pid, func(pid int) ([]Process, error) { return s.byParent[pid], nil }) // only a reading can fail
	return found
}

// Use adds up the processor time and the resident bytes of what is below a process, and
// withRoot of that process too. The time includes that of the children that have been reaped.
func (s Snapshot) Use(pid int, withRoot bool) (spent time.Duration, resident int64) {
	root, found := s.byPID[pid]
	if !found {
		return 0, 0
	}
	if spent = root.ReapedCPU; withRoot {
		spent, resident = spent+root.CPU, root.Resident
	}
	for _, p := range s.Descendants(pid) {
		spent, resident = spent+p.CPU+p.ReapedCPU, resident+p.Resident
	}
	return spent, resident
}
