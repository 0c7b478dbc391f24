package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-rooms/usher/internal/server/backup"
	"github.com/usher-rooms/usher/registry/api"
)

func exportCommand() *cobra.Command {
	var force, allowsMissing bool
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write a backup of every environment",
		Long: "Write a backup of every environment to FILE, or with - to standard output. The default is usher-TIME.backup.\n" +
			"It takes an admin key that is not confined. The file holds secrets, and gets its name only when it is whole.",
		Args: cobra.MaximumNArgs(1),
		RunE: withRemote(func(ctx context.Context, r *remote, args []string) error {
			name := "usher-" + time.Now().UTC().Format("20060102-150405") + ".backup"
			if len(args) > 0 {
				name = args[0]
			}
			begin := r.Export
			if allowsMissing {
				begin = r.ExportAllowingMissing
			}
			if name == "-" {
				return exportToOutput(ctx, r, begin)
			}
			if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !force {
				return usagef("%q exists; --force replaces it", name)
			}
			held, err := exportToFile(ctx, r, begin, name)
			if err == nil {
				r.result(struct {
					File string `json:"file"`
					api.Backup
				}{name, held}, "Wrote "+name+": "+describeBackup(held))
				warnOfMissing(r, held)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "replace a file that exists")
	cmd.Flags().BoolVar(&allowsMissing, "allow-missing-builds", false, "leave out the builds whose files the front end lacks, which otherwise fail the export")
	remoteFlags(cmd)
	return cmd
}

type beginExport = func(context.Context) (io.ReadCloser, error)

func exportToOutput(ctx context.Context, r *remote, begin beginExport) error {
	if isTerminal(r.stdout) {
		return usagef("a backup is not for a terminal; name a file, or redirect the output")
	}
	held, err := download(ctx, r, begin, r.stdout)
	if err == nil {
		warnOfMissing(r, held)
	}
	return err
}

func exportToFile(ctx context.Context, r *remote, begin beginExport, name string) (api.Backup, error) {
	if info, err := os.Stat(name); name == "" || err == nil && !info.Mode().IsRegular() {
		return api.Backup{}, usagef("%q is not a file; - writes to standard output", name)
	}
	// Only its owner can read a temporary file.
	file, err := os.CreateTemp(filepath.Dir(name), "."+filepath.Base(name)+".partial-")
	if err != nil {
		return api.Backup{}, fmt.Errorf("%s cannot be written: %w", name, errors.Unwrap(err))
	}
	defer os.Remove(file.Name()) //nolint:errcheck // after a success it is gone
	held, err := download(ctx, r, begin, file)
	if err := cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return held, err
	}
	return held, os.Rename(file.Name(), name)
}

// download checks the backup as an import would, so that a bad one is known before it is needed.
func download(ctx context.Context, r *remote, begin beginExport, to io.Writer) (api.Backup, error) {
	body, err := begin(ctx)
	if err != nil {
		return api.Backup{}, err
	}
	defer body.Close()
	bar := transferBar(r.stderr, "Exporting", -1)
	defer bar.Finish() //nolint:errcheck // it only clears the line
	return backup.Verify(io.TeeReader(body, io.MultiWriter(to, bar)))
}

func describeBackup(b api.Backup) string {
	return fmt.Sprintf("fleets %d, rooms %d, deployments %d, builds %d, keys %d", b.Fleets, b.Rooms, b.Deployments, b.Builds, b.Keys)
}

func warnOfMissing(r *remote, b api.Backup) {
	for _, what := range b.MissingBuilds {
		r.notef("The backup lacks the file of %s, which the front end did not have.", what)
	}
}
