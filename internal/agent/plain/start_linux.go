package plain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/pipe"
	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
)

// Start runs a spec's command under a new shim.
func (r *Runtime) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	order, err := orderFor(spec)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(spec.Dir, recordFile)); err == nil {
		return nil, runner.MachineFault(fmt.Errorf("%s belongs to a process that was started before", spec.Dir))
	}
	p := r.process(spec, record{Version: statefile.Version, Boot: r.boot})
	if err = r.prepare(spec, &order); err != nil {
		err = runner.MachineFault(err)
	} else {
		err = r.launchIn(ctx, p, order)
	}
	if err != nil {
		return nil, errors.Join(err, p.Remove(ctx))
	}
	p.watch()
	return p, nil
}

var errNoMounts = errors.New("the machine allows a process no mounts of its own")

// launchIn lays the working folder over the build, or where the machine allows no such thing, copies that.
func (r *Runtime) launchIn(ctx context.Context, p *process, order shim.Order) error {
	mounted := order
	mounted.Build, mounted.Scratch, mounted.Volatile = absolute(p.spec.BuildDir), filepath.Join(order.Dir, scratchFolder), len(p.spec.Persist) == 0
	if r.user != nil {
		mounted.Blocked = r.user.blockedAt(order.Dir)
	}
	if !r.noMounts.Load() {
		err := p.launch(ctx, mounted)
		if !errors.Is(err, errNoMounts) {
			return err
		}
		if !r.noMounts.Swap(true) {
			r.log.Warn().Err(err).Msg("each process gets a copy of its build, which is slow for a large one; allow the agent mount namespaces and overlayfs")
		}
	}
	if mounted.Blocked != "" {
		return runner.MachineFault(fmt.Errorf("user %q cannot enter %s; run chmod a+x on it, or move the agent's data folder", r.user.name, mounted.Blocked))
	}
	if err := errors.Join(copyMissing(p.spec, "."), r.giveAway(order.WorkDir)); err != nil {
		return runner.MachineFault(err)
	}
	return p.launch(ctx, order)
}

// launch starts the shim and has it start the server. After an error neither runs.
func (p *process) launch(ctx context.Context, order shim.Order) error {
	cmd, socket, err := spawnShim(p.spec)
	if err != nil {
		return runner.MachineFault(err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()

	var answer shim.Answer
	pidfd, err := p.recordShim(cmd.Process.Pid)
	if err == nil {
		err = order.Send(socket)
	}
	if err == nil {
		err = json.NewDecoder(socket).Decode(&answer)
	}
	if err == nil && answer.Error == "" {
		go func() {
			defer pidfd.Close()
			_ = awaitEnd(context.Background(), pidfd) // so that Wait holds no thread meanwhile
			_ = cmd.Wait()
		}()
		return nil
	}

	pidfd.Close()
	_, _ = cmd.Process.Kill(), cmd.Wait()
	switch {
	case answer.NoMounts:
		return fmt.Errorf("%w: %s", errNoMounts, answer.Error)
	case answer.Machine:
		return runner.MachineFault(errors.New(answer.Error))
	case answer.Error != "":
		return errors.New(answer.Error)
	case ctx.Err() != nil:
		err = ctx.Err()
	default:
		err = runner.MachineFault(fmt.Errorf("its shim failed: %w", err))
	}
	// The server may have started, unanswered.
	return errors.Join(err, p.killOrphans(context.WithoutCancel(ctx), true))
}

func (p *process) recordShim(pid int) (pidfd *os.File, err error) {
	found, err := proctree.Find(pid)
	if err != nil {
		return nil, err
	}
	p.shim.ID = found.ID
	if err := statefile.Write(p.spec.Dir, recordFile, p.shim); err != nil {
		return nil, err
	}
	return p.openShim()
}

// spawnShim starts a shim that waits for its order on the socket, and exits if that closes first.
func spawnShim(spec runner.Spec) (cmd *exec.Cmd, socket *os.File, err error) {
	stops, err := pipe.Make(filepath.Join(spec.Dir, shim.StopPipe))
	if err != nil {
		return nil, nil, err
	}
	defer stops.Close()
	input, err := pipe.Make(filepath.Join(spec.Dir, shim.InputPipe))
	if err != nil {
		return nil, nil, err
	}
	defer input.Close()
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	socket, theirs := os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket")
	defer theirs.Close()
	cmd = &exec.Cmd{
		// This is the agent's own binary even after an upgrade has replaced the file.
		Path: "/proc/self/exe", Args: []string{shim.Name, spec.ID}, Dir: "/",
		Env:         []string{"GOMAXPROCS=1"},
		ExtraFiles:  []*os.File{theirs, stops, input},
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if err := cmd.Start(); err != nil {
		socket.Close()
		return nil, nil, err
	}
	return cmd, socket, nil
}
