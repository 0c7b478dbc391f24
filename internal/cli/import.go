package cli

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE",
		Short: "Take in a backup that usher export wrote",
		Long: "Take in a backup from FILE, or with - from standard input. It takes an admin key that is not confined.\n" +
			"Nothing is written if the file is damaged, or one of its fleets exists. An import that was interrupted can be run again.",
		Args: cobra.ExactArgs(1),
	}
	cmd.RunE = withRemote(func(ctx context.Context, r *remote, args []string) error {
		body, size := cmd.InOrStdin(), int64(-1)
		if args[0] != "-" {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
				size = info.Size()
			}
			body = file
		}
		// One byte more keeps the bar there until the answer, which comes only when all is in the store.
		total := size
		if size >= 0 {
			total++
		}
		bar := transferBar(r.stderr, "Importing", total)
		held, err := r.Import(ctx, io.TeeReader(body, bar), size)
		_ = bar.Finish() // it only clears the line
		if err == nil {
			r.result(held, "Imported "+describeBackup(held))
			warnOfMissing(r, held)
			if held.RevokedKeys > 0 {
				r.notef("Keys of the backup that were revoked since, and stay so: %d", held.RevokedKeys)
			}
		}
		return err
	})
	remoteFlags(cmd)
	return cmd
}
