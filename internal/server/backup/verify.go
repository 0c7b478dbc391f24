package backup

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/hosting"
	"github.com/usher-rooms/usher/internal/hosting/archive"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

const mostMissing = 100

// contents is what a first reading has learnt of a file.
type contents struct {
	api.Backup
	fleets []store.Fleet
	// folders has the folder of each named build, by "env/id".
	folders map[string]string
}

// verifier checks entries, and their order.
type verifier struct {
	contents
	seen   map[string]bool
	global bool
	stage  stage
	lastID [2]int64
}

// Verify reads a file to its end, and says what it holds if all of it is sound.
func Verify(file io.Reader) (api.Backup, error) {
	found, err := verify(file)
	return found.Backup, err
}

func verify(file io.Reader) (contents, error) {
	r, err := newReader(file)
	if err != nil {
		return contents{}, err
	}
	v := verifier{seen: map[string]bool{}, contents: contents{folders: map[string]string{}, Backup: api.Backup{MissingBuilds: []string{}}}}
	for position := 1; ; position++ {
		e, err := r.next()
		if err != nil {
			return contents{}, err
		} else if len(e) == 0 {
			break
		}
		if err = v.take(e); err == nil && e[0] == "file" {
			err = checkFile(r, e[3], number(e[4]))
		}
		if err != nil {
			return contents{}, cmp.Or(r.failed, damaged("entry %d (%s): %v", position, limits.Quote(e[0]), err))
		}
	}
	if v.SHA256, err = r.finish(); err == nil && !v.global {
		err = damaged("it lacks its last section")
	}
	return v.contents, err
}

func (v *verifier) take(e entry) error {
	k, known := kinds[e[0]]
	if !known {
		return errors.New("there is no such kind")
	} else if !k.takes(len(e) - 1) {
		return fmt.Errorf("it cannot have %d values", len(e)-1)
	}
	if e[0] == "fleet" || e[0] == "global" {
		return v.begin(e)
	}
	if v.stage == 0 || k.stage < v.stage || v.global && !k.inGlobal || !v.global && !k.inFleet {
		return errors.New("it is out of place")
	} else if k.stage > v.stage {
		v.stage, v.lastID = k.stage, [2]int64{}
	}
	return v.note(e)
}

func (v *verifier) begin(e entry) error {
	if v.global {
		return errors.New("it is out of place")
	}
	v.stage, v.global = stageHead, e[0] == "global"
	if v.global {
		return nil
	} else if err := store.ParseFleet(e[1]).Check(); err != nil {
		return err
	} else if v.seen[e[1]] || v.Fleets == limits.Envs*limits.Fleets {
		return errors.New("the fleet comes twice, or there are too many")
	}
	v.seen[e[1]], v.fleets = true, append(v.fleets, store.ParseFleet(e[1]))
	v.Fleets++
	return nil
}

func (v *verifier) note(e entry) error {
	switch e[0] {
	case "audit", "event":
		ms, seq, _ := strings.Cut(e[1], "-")
		before := v.lastID
		v.lastID = [2]int64{number(ms), number(seq)}
		return ensure(cmp.Or(cmp.Compare(v.lastID[0], before[0]), cmp.Compare(v.lastID[1], before[1])) > 0, "its id is not after the last")
	case "file":
		v.Builds++
		if err := (store.Fleet{Env: e[1], Name: e[2]}).Check(); err != nil {
			return err
		}
		return ensure(v.global || (store.Fleet{Env: e[1], Name: e[2]}) == v.fleets[len(v.fleets)-1], "it is another fleet's")
	case "missing":
		if len(v.MissingBuilds) < mostMissing {
			v.MissingBuilds = append(v.MissingBuilds, e[1][:min(len(e[1]), 300)])
		}
	case "build":
		var build hosting.NamedBuild
		if json.Unmarshal([]byte(e[1]), &build) != nil {
			return errors.New("it is not JSON")
		}
		v.folders[build.Env+"/"+build.ID] = build.Folder
	case "past":
		_, _, err := pastOf(e)
		return err
	case "room":
		v.Rooms++
	case "deployment":
		v.Deployments++
	case "key":
		v.Keys++
	}
	return nil
}

// checkFile reads a build, which must be one that an upload would take.
func checkFile(r io.Reader, id string, size int64) error {
	if size > limits.Build {
		return errors.New("the build is over the limit")
	}
	sum := sha256.New()
	body := io.TeeReader(io.LimitReader(r, size), sum)
	err := archive.Check(body)
	if err == nil {
		_, err = io.Copy(io.Discard, body)
	}
	return cmp.Or(err, ensure(hex.EncodeToString(sum.Sum(nil)) == id, "the build's checksum is wrong"))
}

func ensure(holds bool, otherwise string) error {
	if holds {
		return nil
	}
	return errors.New(otherwise)
}

// number reads digits, and takes anything else for 0.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
