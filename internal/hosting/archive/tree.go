package archive

import (
	"archive/tar"
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// The limits of an archive, beside [limits.Unpacked]. They bound the memory that a check takes.
const (
	maxEntries   = 200_000
	maxNameBytes = 32 << 20
	maxPath      = 1024
	maxSegment   = 255
	// maxFollowed bounds the time, since a short path can pass through long links.
	maxFollowed = 32 << 20
	// maxHops is how many links Linux follows in one path.
	maxHops = 40
)

var errTooLarge = invalid("the archive unpacks to more than the limit of %d GiB; leave out what the server does not need", limits.Unpacked>>30)

var errTangled = invalid("the archive's paths pass through more than the limit of %d MiB of links; pack the files themselves, with tar -h", maxFollowed>>20)

// entry is something to make, at a path that passes through no link.
type entry struct {
	// kind is tar's TypeDir, TypeReg, TypeLink or TypeSymlink, or 0 when there is nothing to make.
	kind         byte
	path, target string
	executable   bool
	modified     time.Time
}

func (e entry) isFile() bool { return e.kind == tar.TypeReg || e.kind == tar.TypeLink }

// tree is what an archive has unpacked to so far.
type tree struct {
	kinds          map[string]byte
	links          map[string]string
	entries, names int
	size           int64
	hasFile        bool
	// followed counts the bytes of the links that paths have passed through.
	followed int
}

func newTree() *tree {
	return &tree{kinds: map[string]byte{".": tar.TypeDir}, links: map[string]string{}}
}

// add holds a header to the rules.
func (t *tree) add(h *tar.Header) (e entry, err error) {
	if err := t.count(h.Name + h.Linkname); err != nil || h.Typeflag == tar.TypeXGlobalHeader {
		return e, err
	}
	if e.path, err = t.place(h.Name); err != nil {
		return e, err
	}
	e.kind, e.executable, e.modified = h.Typeflag, h.Mode&0o111 != 0, h.ModTime
	kind := h.Typeflag
	switch kind {
	case tar.TypeDir:
	case tar.TypeReg, tar.TypeGNUSparse, tar.TypeCont:
		// Size counts a sparse file's holes.
		if h.Size > limits.Unpacked-t.size {
			return e, errTooLarge
		}
		t.size += h.Size
		e.kind, kind, t.hasFile = tar.TypeReg, tar.TypeReg, true
	case tar.TypeLink:
		if e.target, err = t.place(h.Linkname); err != nil || t.kinds[e.target] != tar.TypeReg {
			return e, invalid("%s is a hard link to %s, which is not an earlier file of the archive; pack the file itself", limits.Quote(h.Name), limits.Quote(h.Linkname))
		}
		if kind = tar.TypeReg; e.target == e.path {
			return entry{}, nil // how GNU tar stores a file that was named twice
		}
	case tar.TypeSymlink:
		if h.Linkname == "" || len(h.Linkname) > maxPath {
			return e, invalid("the link %s has a target that is not 1 to %d bytes long", limits.Quote(h.Name), maxPath)
		}
		t.links[strings.Clone(e.path)] = strings.Clone(h.Linkname)
	default:
		return e, invalid("%s is a device, a pipe or the like; a build holds only files, folders and links", limits.Quote(h.Name))
	}
	return e, t.record(e.path, kind)
}

func (t *tree) count(name string) error {
	if t.entries++; t.followed > maxFollowed {
		return errTangled
	}
	if t.names += len(name); t.entries > maxEntries || t.names > maxNameBytes {
		return invalid("the archive has more than the limit of %d entries, or of %d MiB of names; leave out what the server does not need", maxEntries, maxNameBytes>>20)
	}
	return nil
}

// record notes a path, and the folders above it that have no entry of their own.
func (t *tree) record(name string, kind byte) error {
	if before, ok := t.kinds[name]; ok {
		if before != kind {
			return invalid("%s is in the archive as more than one of file, folder and link; pack it again", limits.Quote(name))
		}
		return nil
	}
	t.kinds[strings.Clone(name)] = kind // or it would keep all of its extended header
	parent := path.Dir(name)
	if _, ok := t.kinds[parent]; !ok {
		if err := t.count(parent); err != nil {
			return err
		}
	}
	return t.record(parent, tar.TypeDir)
}

// place returns where a name lands, following the links among its folders.
func (t *tree) place(name string) (string, error) {
	segments := strings.Split(name, "/")
	if path.IsAbs(name) || slices.Contains(segments, "..") {
		return "", invalid("%s is a path outside the archive's folder; pack from inside it, with tar -C FOLDER .", limits.Quote(name))
	}
	if len(name) > maxPath || slices.ContainsFunc(segments, func(s string) bool { return len(s) > maxSegment }) {
		return "", invalid("%s is over the limit of %d bytes for a path, or %d for a name", limits.Quote(name), maxPath, maxSegment)
	}
	name = path.Clean(name)
	parent, ok := t.resolve(path.Dir(name))
	if !ok {
		return "", invalid("%s lies behind a link that leads outside the archive's folder; pack the files themselves, with tar -h", limits.Quote(name))
	}
	return path.Join(parent, path.Base(name)), nil
}

// resolve follows a path as the kernel would, and reports whether it stays inside.
// Cleaning would not do: after a link, ".." is the parent of the link's target.
func (t *tree) resolve(name string) (string, bool) {
	// Each segment of at has a slash before it. It changes in place, or a deep path would cost its square.
	at := make([]byte, 0, maxPath+maxSegment+2)
	for hops := 0; name != ""; {
		var segment string
		switch segment, name, _ = strings.Cut(name, "/"); {
		case segment == "" || segment == ".":
		case segment == ".." && len(at) == 0, len(segment) > maxSegment:
			return "", false
		case segment == "..":
			at = at[:bytes.LastIndexByte(at, '/')]
		default:
			next := append(append(at, '/'), segment...)
			target, isLink := t.links[string(next[1:])]
			if !isLink {
				at = next
			} else {
				name, hops, t.followed = target+"/"+name, hops+1, t.followed+len(target)
			}
			if len(next)-1 > maxPath || path.IsAbs(target) || hops > maxHops {
				return "", false
			}
		}
	}
	return cmp.Or(strings.TrimPrefix(string(at), "/"), "."), true
}

// finish checks the links, since a later one can change where an earlier one leads.
func (t *tree) finish() error {
	for name, target := range t.links {
		if _, ok := t.resolve(name); !ok {
			return invalid("the link %s to %s leads outside the archive's folder, or in a circle; put the file itself in its place", limits.Quote(name), limits.Quote(target))
		} else if t.followed > maxFollowed {
			return errTangled
		}
	}
	if !t.hasFile {
		return invalid("the archive holds no file; %s", howToPack)
	}
	return nil
}
