package proctree

import (
	"os"
	"strconv"
	"strings"
	"sync"
)

// listsChildren is false on a kernel built without CONFIG_PROC_CHILDREN.
var listsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// Descendants returns what is below a process, parents first. One that starts or changes its
// parent meanwhile may be missed.
func Descendants(pid int) ([]Process, error) {
	if listsChildren() {
		return descend(pid, children)
	}
	return descendByScan(pid)
}

func descendByScan(pid int) ([]Process, error) {
	snapshot, err := TakeSnapshot()
	return snapshot.Descendants(pid), err
}

func descend(root int, childrenOf func(pid int) ([]Process, error)) (found []Process, err error) {
	seen := map[int]bool{root: true}
	for queue := []int{root}; len(queue) > 0; queue = queue[1:] {
		next, err := childrenOf(queue[0])
		if err != nil && !Gone(err) {
			return found, err
		}
		for _, child := range next {
			if !seen[child.PID] {
				seen[child.PID] = true
				found, queue = append(found, child), append(queue, child.PID)
			}
		}
	}
	return found, nil
}

// children asks each thread, since a child is listed under the one that started it.
func children(pid int) (found []Process, err error) {
	threads, err := Names(Path(pid, "task"))
	if err != nil {
		return nil, err
	}
	for _, thread := range threads {
		text, err := os.ReadFile(Path(pid, "task/"+thread+"/children"))
		if err != nil && !Gone(err) {
			return nil, err
		}
		listed, err := findEach(strings.Fields(string(text)))
		if err != nil {
			return nil, err
		}
		for _, child := range listed {
			if child.Parent == pid {
				found = append(found, child)
			}
		}
	}
	return found, nil
}

// All returns every process that this one may see. It is slow on a busy machine.
func All() ([]Process, error) {
	names, err := Names("/proc")
	if err != nil {
		return nil, err
	}
	return findEach(names)
}

func findEach(names []string) (found []Process, err error) {
	for _, name := range names {
		pid, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if p, err := Find(pid); err == nil {
			found = append(found, p)
		} else if !Gone(err) && !os.IsPermission(err) {
			return nil, err
		}
	}
	return found, nil
}

// Names lists a folder of /proc.
func Names(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return dir.Readdirnames(0)
}
