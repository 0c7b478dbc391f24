package inpod

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/usher-rooms/usher/internal/agent/proctree"
	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/agent/shim"
	"github.com/usher-rooms/usher/internal/agent/statefile"
	"github.com/usher-rooms/usher/internal/hosting/agentapi"
	"github.com/usher-rooms/usher/internal/support/wait"
)

const (
	// gameFile has the ID of the game container's first process.
	gameFile  = "game.json"
	tempDir   = Volume + "/tmp"
	lookEvery = 5 * time.Millisecond
)

// Runtime is a [runner.Runtime] for one process.
type Runtime struct{ hasShim bool }

// New puts this binary where the game's container finds it, if that starts as a shim.
func New(hasShim bool) (*Runtime, error) {
	if _, err := os.Stat(shim.PodProgram); err == nil || !hasShim {
		return &Runtime{hasShim}, nil
	}
	own, err := os.Open("/proc/self/exe")
	if err != nil {
		return nil, err
	}
	defer own.Close()
	copied, err := os.OpenFile(shim.PodProgram+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
	if err != nil {
		return nil, err
	}
	_, err = io.Copy(copied, own)
	if err := errors.Join(err, copied.Close()); err != nil {
		return nil, err
	}
	return &Runtime{hasShim}, os.Rename(copied.Name(), shim.PodProgram)
}

// LetStart lets Kubernetes start the game's container, whose user may be anyone.
func (r *Runtime) LetStart(roomsDir string) error {
	_, _ = os.Chmod(roomsDir, 0o755), os.Mkdir(tempDir, 0o777) // the first is gone once the game is, and the second there after a restart
	return errors.Join(os.Chmod(tempDir, 0o777|os.ModeSticky), os.WriteFile(startFile, nil, 0o644))
}

// Release ends the game's container, and with that the pod.
func (r *Runtime) Release() {
	_ = os.WriteFile(shim.ReleaseFile, nil, 0o644) // or the cluster's agent deletes the pod
	if game, found := findGame(); found && !r.hasShim {
		_ = game.Signal(unix.SIGKILL) // likewise
	}
}

// findGame passes over what kubectl exec has started, which is younger.
func findGame() (game proctree.ID, found bool) {
	all, _ := proctree.All() // the next look may find it
	for _, p := range all {
		if p.Parent != 0 || p.Ended || found && p.Start >= game.Start {
			continue
		}
		if env, _ := os.ReadFile(proctree.Path(p.PID, "environ")); bytes.Contains(append([]byte{0}, env...), []byte("\x00"+Marker+"=")) {
			game, found = p.ID, true
		}
	}
	return game, found
}

// awaitGame lasts as long as the pull of the game's image.
func awaitGame(ctx context.Context) (proctree.ID, error) {
	for began := time.Now(); ; {
		if game, found := findGame(); found {
			return game, nil
		} else if !wait.For(ctx, max(lookEvery, time.Since(began)/100)) {
			return game, ctx.Err()
		}
	}
}

// WorkDir implements [runner.Runtime].
func (r *Runtime) WorkDir(ctx context.Context, spec runner.Spec) (string, error) {
	if spec.Build != "" {
		if _, err := os.Stat(filepath.Join(spec.BuildDir, "Dockerfile")); err == nil {
			return "", errors.New(agentapi.NoDockerfileInPod)
		}
		return BuildMount, nil
	} else if !r.hasShim {
		return "", nil
	}
	game, err := awaitGame(ctx)
	if err != nil {
		return "", err
	}
	return os.Readlink(proctree.Path(game.PID, "cwd"))
}

// Start implements [runner.Runtime].
func (r *Runtime) Start(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	game, err := awaitGame(ctx)
	if err == nil {
		err = statefile.Write(spec.Dir, gameFile, game)
	}
	if err != nil {
		return nil, err
	}
	p := r.process(spec, game)
	if r.hasShim {
		err = p.order(ctx)
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Adopt implements [runner.Runtime]. It goes on with a start that the last sidecar did not finish, if nothing was moved yet.
func (r *Runtime) Adopt(ctx context.Context, spec runner.Spec) (runner.Process, error) {
	var game proctree.ID
	if found, err := statefile.Read(spec.Dir, gameFile, &game); err != nil {
		return nil, err
	} else if !found {
		return r.Start(ctx, spec)
	}
	if _, err := os.Stat(filepath.Join(spec.Dir, shim.OrderFile)); err != nil && r.hasShim {
		return nil, runner.ErrGone
	}
	return r.process(spec, game), nil
}

// order readies the working folder, and has the shim start the server.
func (p *process) order(ctx context.Context) error {
	var owner syscall.Stat_t
	if err := errors.Join(p.noFolder, syscall.Stat(proctree.Path(p.game.PID, ""), &owner)); err != nil {
		return fmt.Errorf("the sidecar cannot reach into the game's container: %w", err)
	}
	give := func(path string) error { return os.Lchown(path, int(owner.Uid), int(owner.Gid)) }
	if err := errors.Join(p.moveBuild(give), p.seed(int(owner.Uid), int(owner.Gid))); err != nil {
		return fmt.Errorf("its files cannot be put into its working folder: %w", err)
	}
	defaults := []string{"TERM=dumb", "TMPDIR=" + tempDir}
	if p.spec.Build != "" {
		defaults = append(defaults, "HOME="+BuildMount)
	}
	order := shim.Order{
		Dir: p.spec.Dir, Args: p.spec.Command, StopSignal: p.spec.StopSignal, StopInput: p.spec.StopInput, Grace: p.spec.StopGrace,
		Env: slices.Concat(defaults, p.spec.Env, []string{"USHER_ROOMS_FILE=" + filepath.Join(p.spec.RoomsDir, runner.RoomsFile)}),
	}
	// The shim reads the order once it is its own.
	stops, input := p.path(shim.StopPipe), p.path(shim.InputPipe)
	if err := errors.Join(unix.Mkfifo(stops, 0o600), unix.Mkfifo(input, 0o600), give(stops), give(input), give(p.spec.Dir),
		statefile.Write(p.spec.Dir, shim.OrderFile, order), give(p.path(shim.OrderFile))); err != nil {
		return err
	}
	for {
		var answer shim.Answer
		if found, _ := statefile.Read(p.spec.Dir, shim.AnswerFile, &answer); answer.Error != "" {
			return errors.New(answer.Error)
		} else if found || !p.runs() {
			return nil
		} else if !wait.For(ctx, time.Millisecond) {
			return ctx.Err()
		}
	}
}
