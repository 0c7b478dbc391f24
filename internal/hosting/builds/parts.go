package builds

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"strconv"

	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

func (s NamedDir) part(number int) string { return s.path("part-" + strconv.Itoa(number)) }

func tagOf(sum hash.Hash) string { return hex.EncodeToString(sum.Sum(nil)[:16]) }

// PutPart stores a part of at most so many bytes, in place of any of its number, and returns a tag of its content.
func (s NamedDir) PutPart(number int, most int64, body io.Reader) (tag string, err error) {
	file, err := s.store.createPartial(s.path(""))
	if err != nil {
		return "", err
	}
	defer s.store.discard(file)
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, sum), io.LimitReader(body, most+1))
	if err != nil {
		return "", err
	}
	if size > most {
		return "", PartTooLarge(number, most)
	}
	return tagOf(sum), s.store.blobs.keep(file, s.part(number))
}

// PartTooLarge refuses a part that is over its share of the build.
func PartTooLarge(number int, most int64) error {
	return api.ErrTooLarge.Errorf("part %d is over the %d bytes that the build's declared size leaves for it", number, most)
}

// Join makes the archive of the parts from 1 on, which must have these tags. The parts stay.
func (s NamedDir) Join(tags []string) (api.Build, error) {
	joined, writer := io.Pipe()
	defer joined.Close()
	failure := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(tags) && err == nil; i++ {
			err = s.copyPart(writer, i+1, tags[i])
		}
		failure <- err
		writer.CloseWithError(err)
	}()
	build, err := s.store.put(s.path(""), joined)
	// A wrong part says more than the broken archive that it makes.
	_, _ = io.Copy(io.Discard, joined)
	if failed := <-failure; failed != nil {
		return api.Build{}, failed
	}
	return build, err
}

func (s NamedDir) copyPart(to io.Writer, number int, tag string) error {
	field := fmt.Sprintf("Part %d", number)
	file, err := s.store.blobs.open(s.part(number))
	if errors.Is(err, fs.ErrNotExist) {
		return limits.Field(field, errors.New("has not been uploaded, or went to a front end with another --data-dir"))
	} else if err != nil {
		return err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(to, sum), file); err != nil {
		return err
	}
	if tagOf(sum) != tag {
		return limits.Field(field, fmt.Errorf("the ETag %s is not that of its last upload", limits.Quote(tag)))
	}
	return nil
}
