package report

import (
	"cmp"
	"slices"
	"strings"
)

// Update is what lua/rooms/beat.lua takes for one group.
type Update struct {
	Group *Group
	// List is the group's, less the reports that were refused.
	Seq, List string
	// Changed is set if Redis is thought to have another list. Runs are then the parts of List that it
	// should have, and every other room has its report.
	Changed bool
	Runs    []string
	Reports []Report
}

// Refusal is a report that could not be decoded.
type Refusal struct {
	Position int
	Name     string
	Err      error
}

// Update decodes the reports of a group that are not in the list which Redis is thought to have. It leaves
// out those that are refused, and adds them to [Beat.Refusals].
func (b *Beat) Update(group *Group, stored string) Update {
	update := Update{Group: group, Seq: b.seq, List: group.List, Changed: stored != group.List || group.ID == ""}
	if !update.Changed {
		return update
	}
	var space [roomsInGroup]*member
	changed, runFrom := space[:0], int32(-1)
	for i := range group.members {
		m := &group.members[i]
		// Both lists are in one order.
		at := strings.Index(stored, group.List[m.from:m.to])
		if at < 0 || group.ID == "" {
			changed, runFrom = append(changed, m), -1
			continue
		}
		if at > 0 || runFrom < 0 {
			update.Runs, runFrom = append(update.Runs, ""), m.from
		}
		update.Runs[len(update.Runs)-1], stored = group.List[runFrom:m.to], stored[at+int(m.to-m.from):]
	}
	slices.SortFunc(changed, func(x, y *member) int { return cmp.Compare(x.position, y.position) })
	update.Reports = make([]Report, 0, len(changed))
	for _, m := range changed {
		if report, err := b.decodeOnce(m); err == nil {
			update.Reports = append(update.Reports, report)
		} else {
			update.List = strings.Replace(update.List, group.List[m.from:m.to], "", 1)
		}
	}
	return update
}

// decodeOnce counts a report, its refusal and its warnings only the first time.
func (b *Beat) decodeOnce(m *member) (Report, error) {
	unknown, unknownCount := b.unknown, b.unknownCount
	report, err := b.Decode(int(m.position))
	switch {
	case m.decoded:
		b.unknown, b.unknownCount = unknown, unknownCount
	case err != nil:
		b.refusals = append(b.refusals, Refusal{int(m.position), report.Name, err})
	default:
		b.decoded++
	}
	m.decoded = true
	return report, err
}

// IsEmpty reports whether every report was refused.
func (u *Update) IsEmpty() bool { return len(u.Reports) == 0 && u.List == "" }

// Rooms returns the number of reports in the update's group.
func (u *Update) Rooms() int { return len(u.Group.members) }

// Refusals returns the reports that [Beat.Update] has refused.
func (b *Beat) Refusals() []Refusal { return b.refusals }

// Decoded returns how many reports [Beat.Update] has decoded and not refused.
func (b *Beat) Decoded() int { return b.decoded }
