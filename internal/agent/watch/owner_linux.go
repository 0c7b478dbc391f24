package watch

import (
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/agent/proctree"
)

// owner knows which sockets a tree holds. It reads the tree's descriptors only when asked about
// a socket that it does not know, and once in a look at most, so an idle server costs none of that.
type owner struct {
	root int
	held map[uint32]descriptor
	// current says that held was read during this look, and unsure why it may be incomplete.
	current bool
	unsure  error
}

type descriptor struct{ pid, fd int }

// expire begins a look.
func (o *owner) expire() { o.current = false }

func (o *owner) holds(inode uint32) (bool, error) {
	if _, held := o.held[inode]; held {
		return true, nil
	}
	o.refresh()
	if _, held := o.held[inode]; held {
		return true, nil
	}
	return false, o.unsure
}

func (o *owner) refresh() {
	if o.current {
		return
	}
	o.current, o.held = true, map[uint32]descriptor{}
	var family []proctree.Process
	family, o.unsure = proctree.Descendants(o.root)
	o.add(o.root)
	for _, p := range family {
		if !p.Ended {
			o.add(p.PID)
		}
	}
}

func (o *owner) add(pid int) {
	names, err := proctree.Names(proctree.Path(pid, "fd"))
	o.note(pid, err)
	for _, name := range names {
		target, err := os.Readlink(proctree.Path(pid, "fd/"+name))
		o.note(pid, err)
		if digits, isSocket := strings.CutPrefix(target, "socket:["); isSocket {
			// The kernel wrote both numbers.
			inode, _ := strconv.ParseUint(strings.TrimSuffix(digits, "]"), 10, 32)
			fd, _ := strconv.Atoi(name)
			o.held[uint32(inode)] = descriptor{pid, fd}
		}
	}
}

func (o *owner) note(pid int, err error) {
	if err != nil && !proctree.Gone(err) {
		o.unsure = fmt.Errorf("cannot see the sockets of process %d, which takes its user or CAP_SYS_PTRACE: %w", pid, err)
	}
}
