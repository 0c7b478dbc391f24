package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/registry/api"
)

// upload sends a build, and checks that it arrived as it was sent.
func upload(ctx context.Context, r *remote, fleet string, s *source) (build api.Build, err error) {
	sum := sha256.New()
	if s.contents != nil {
		build, err = sendPacked(ctx, r, fleet, s.contents, sum)
	} else {
		build, err = sendArchive(ctx, r, fleet, s.name, sum)
	}
	if sent := hex.EncodeToString(sum.Sum(nil)); err == nil && build.SHA256 != sent {
		err = fmt.Errorf("the build changed on its way: its checksum was %s here and %s at usher; nothing was deployed, so try again", sent, build.SHA256)
	}
	return build, err
}

// sendPacked packs as it sends, so a build needs no space on this machine.
func sendPacked(ctx context.Context, r *remote, fleet string, contents *archive.Contents, sum hash.Hash) (api.Build, error) {
	bar := transferBar(r.stderr, "Uploading", contents.Size)
	defer bar.Finish() //nolint:errcheck // it only clears the line
	body, packed := io.Pipe()
	var packing sync.WaitGroup
	packing.Go(func() { packed.CloseWithError(contents.Pack(io.MultiWriter(sum, packed), bar)) })
	defer packing.Wait()
	defer body.Close() // or a refusal would leave the packing stuck
	return r.UploadBuild(ctx, fleet, body, -1)
}

func sendArchive(ctx context.Context, r *remote, fleet, name string, sum hash.Hash) (api.Build, error) {
	file, err := os.Open(name)
	if err != nil {
		return api.Build{}, err
	}
	defer file.Close()
	// The sum has a pass of its own, since the upload may start over.
	size, err := io.Copy(sum, file)
	if err != nil {
		return api.Build{}, err
	}
	bar := transferBar(r.stderr, "Uploading", size)
	defer bar.Finish() //nolint:errcheck // it only clears the line
	return r.UploadBuild(ctx, fleet, io.NewSectionReader(shownFile{file, bar}, 0, size), size)
}

// shownFile moves a bar to where it is read.
type shownFile struct {
	file *os.File
	bar  *progressbar.ProgressBar
}

func (f shownFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.file.ReadAt(p, offset)
	_ = f.bar.Set64(offset + int64(n)) // a bar that cannot be drawn does not fail an upload
	return n, err
}

// transferBar draws only on a terminal, and leaves no trace. A size of -1 is unknown.
func transferBar(stderr io.Writer, doing string, size int64) *progressbar.ProgressBar {
	if !isTerminal(stderr) {
		stderr = io.Discard
	}
	return progressbar.NewOptions64(cmp.Or(size, 1),
		progressbar.OptionSetWriter(stderr),
		progressbar.OptionSetDescription(doing),
		progressbar.OptionSetWidth(20),
		progressbar.OptionShowBytes(true),
		progressbar.OptionShowCount(),
		progressbar.OptionUseIECUnits(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
		progressbar.OptionSetSpinnerChangeInterval(0), // its own goroutine would race with the writes
	)
}
