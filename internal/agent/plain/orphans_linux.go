package plain

import (
	"bytes"
	"context"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/support/wait"
)

// killOrphans ends what a killed shim has left. The kernel kills the main program with its shim,
// but not that program's children, which would hold the port with nobody to watch them.
func (p *process) killOrphans(ctx context.Context, justNow bool) error {
	if p.shim.Boot != p.boot || p.shim.PID == 0 {
		return nil
	}
	// The shim's PID names its session, but an old one may since have named a stranger's.
	for ownSession, told := justNow, false; ; told = true {
		all, err := proctree.All()
		if err != nil {
			return err
		}
		orphans := p.orphans(all, &ownSession)
		if len(orphans) == 0 {
			return nil
		}
		if !told {
			p.log.Warn().Int("count", len(orphans)).Msg("the process's shim is gone; killing what it left running")
		}
		for _, orphan := range orphans {
			if err := orphan.Signal(unix.SIGKILL); err != nil {
				return err
			}
		}
		if !wait.For(ctx, 20*time.Millisecond) {
			return ctx.Err()
		}
	}
}

// orphans picks those that have this server's own rooms file in their variables or are in the
// shim's session, and all below them.
func (p *process) orphans(all []proctree.Process, ownSession *bool) (orphans []proctree.Process) {
	all = slices.DeleteFunc(all, func(q proctree.Process) bool { return q.Ended || q.Start < p.shim.Start })
	mark, ours := []byte("\x00"+roomsSetting(p.spec)+"\x00"), map[int]bool{}
	for _, q := range all {
		// One whose variables cannot be read is another user's, or has ended.
		if env, _ := os.ReadFile(proctree.Path(q.PID, "environ")); bytes.Contains(append([]byte{0}, env...), mark) {
			ours[q.PID], orphans = true, append(orphans, q)
			*ownSession = *ownSession || q.Session == p.shim.PID
		}
	}
	for grew := true; grew; {
		grew = false
		for _, q := range all {
			if !ours[q.PID] && (ours[q.Parent] || *ownSession && q.Session == p.shim.PID) {
				ours[q.PID], orphans, grew = true, append(orphans, q), true
			}
		}
	}
	return orphans
}
