package webhook

import (
	"slices"
	"strings"

	"github.com/usher-rooms/usher/internal/rooms/eventid"
)

// mostGaps keeps a progress small, since every beat reads it. With more gaps
// than this, the next sender repeats what was taken after them.
const mostGaps = 16

// progress says which events the receiver has taken: all up to cursor, and all
// up to through but for the gaps. So an event that keeps failing does not make
// the next sender repeat those that came after it.
type progress struct {
	cursor, through string
	gaps            []string
}

func readProgress(cursor, ahead string) progress {
	if ids := strings.Fields(ahead); len(ids) > 0 {
		return progress{cursor, ids[0], ids[1:]}
	}
	return progress{cursor: cursor, through: cursor}
}

// ahead is the reverse of [readProgress].
func (p progress) ahead() string {
	if len(p.gaps) == 0 {
		return ""
	}
	if len(p.gaps) > mostGaps {
		p.through, p.gaps = p.gaps[mostGaps-1], p.gaps[:mostGaps]
	}
	return p.through + " " + strings.Join(p.gaps, " ")
}

func (p progress) hasTaken(id string) bool {
	return eventid.Compare(id, p.through) <= 0 && !slices.Contains(p.gaps, id)
}
