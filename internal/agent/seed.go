package agent

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/usher-rooms/usher/internal/agent/runner"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/hosting/placeholder"
)

// seedFolder lies in a process's own, until its runtime has taken the files.
const seedFolder = "seed"

// seed gathers what a process's working folder has beyond its build: its room's save, and its filled templates.
func (a *Agent) seed(ctx context.Context, r record, values placeholder.Values, spec *runner.Spec) error {
	d := r.Deployment
	if err := checkNoLinks(spec.BuildDir, slices.Concat(d.Persist, d.Templates)); err != nil || r.Saved == "" && len(d.Templates) == 0 {
		return err
	}
	spec.SeedDir = filepath.Join(spec.Dir, seedFolder)
	err := a.outlast(ctx, func() error {
		if err := errors.Join(os.RemoveAll(spec.SeedDir), os.Mkdir(spec.SeedDir, closed)); err != nil || r.Saved == "" {
			return err
		}
		return a.restore(ctx, r, spec.SeedDir)
	})
	if err != nil {
		return fmt.Errorf("the room's saved files cannot be restored: %w", err)
	}
	root, err := os.OpenRoot(spec.SeedDir)
	if err != nil {
		return runner.MachineFault(err)
	}
	defer root.Close()
	for _, name := range d.Persist {
		if _, err := root.Lstat(name); err == nil {
			spec.Restored = append(spec.Restored, name)
		}
	}
	for _, name := range d.Templates {
		if err := fillTemplate(root, spec.BuildDir, name, values); err != nil {
			return fmt.Errorf("the template %q: %w", name, err)
		}
	}
	return nil
}

// checkNoLinks refuses a path that is another name for something else in the build.
func checkNoLinks(build string, paths []string) error {
	for _, name := range paths {
		if !filepath.IsLocal(name) {
			return fmt.Errorf("%q leads out of the working folder", name)
		}
		for part := name; part != "." && build != ""; part = path.Dir(part) {
			if info, err := os.Lstat(filepath.Join(build, part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return fmt.Errorf("%q is a link in the build; name the path that it leads to in place of %q", part, name)
			}
		}
	}
	return nil
}

func (a *Agent) restore(ctx context.Context, r record, dir string) error {
	body, err := a.usher.build(ctx, r.Env, r.Fleet, r.Saved)
	if err != nil {
		return err
	}
	defer body.Close()
	sum := sha256.New()
	if err = archive.Unpack(io.TeeReader(body, sum), dir); err == nil && hex.EncodeToString(sum.Sum(nil)) != r.Saved {
		err = errors.New("their archive has another checksum than it was saved with")
	}
	return err
}

func fillTemplate(seed *os.Root, build, name string, values placeholder.Values) error {
	file := filepath.Join(build, name)
	info, err := os.Stat(file)
	if err != nil {
		return err
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	filled, err := values.FillTemplate(text)
	if err != nil {
		return err
	}
	if err := errors.Join(seed.MkdirAll(path.Dir(name), 0o755), seed.RemoveAll(name), seed.WriteFile(name, []byte(filled), info.Mode())); err != nil {
		return runner.MachineFault(err)
	}
	return nil
}
