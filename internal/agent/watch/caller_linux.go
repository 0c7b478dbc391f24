package watch

import (
	"cmp"
	"errors"

	"golang.org/x/sys/unix"
)

// calling has the sockets that can still read an answer.
var calling = kind{unix.IPPROTO_TCP, 1<<unix.BPF_TCP_ESTABLISHED | 1<<unix.BPF_TCP_FIN_WAIT1 | 1<<unix.BPF_TCP_FIN_WAIT2}

var errStranger = errors.New("the caller is not this game server, nor a process that it started")

// CheckCaller fails unless pid or a descendant has made the connection between two ports of this machine.
func CheckCaller(pid, from, to int) error {
	sockets, err := ownTable(calling)
	if err != nil {
		return err
	}
	// A stranger can use the same two ports from another address of loopback, so every such socket must be the tree's.
	tree, verdict := owner{root: pid}, errStranger
	for _, s := range sockets[from] {
		if s.peer != to {
			continue
		}
		if held, unsure := tree.holds(s.inode); !held {
			return cmp.Or(unsure, errStranger)
		}
		verdict = nil
	}
	return verdict
}
