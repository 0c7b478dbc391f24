package report

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/usher-rooms/usher/internal/rooms/record"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
)

// players reads who is inside. Some serialisers can leave out neither the count nor the list, so
// one that says nobody counts as left out while the other says somebody.
func (d *decoder) players(report *Report, sides sides) {
	list, number := d.fields[fieldPlayers], d.fields[fieldPlayerCount]
	counted, size := d.number("player_count", number, limits.Capacity), 0
	report.Roster, size = d.roster("players", list)
	if sides.members != nil {
		report.Roster, size = sides.roster(report.Roster)
		d.note("players", checkRosterSize(size))
	}
	var count, listed string
	if !number.LeftOut() && (counted > 0 || size == 0) {
		count = strconv.Itoa(counted)
	}
	if (!list.LeftOut() || sides.lists) && (size > 0 || counted == 0) {
		listed = strconv.Itoa(size)
	}
	report.Counts, report.Entries = record.Fields(count, listed), report.Entries+size
}

// roster passes over the empty slots of a fixed array, and counts a player who is listed twice once.
func (d *decoder) roster(field string, list lenient.Value) (roster string, count int) {
	d.note(field, list.WantList())
	const few = 16
	var space [few][]byte
	var text [256]byte
	players, joined, seen := space[:0], text[:0], map[string]bool(nil)
	zeros := 0 // One 0 is a player, as a host often is. More are the empty slots among numbers.
	for _, value := range list.Items() {
		if value.IsNumberZero() {
			zeros++
		}
	}
	for i, value := range list.Items() {
		if value.LeftOut() || value.IsNumberZero() && zeros > 1 {
			continue
		}
		player, err := value.ID()
		if err == nil {
			err = limits.CheckID(string(player))
		}
		if err != nil {
			d.note(field+"["+strconv.Itoa(i)+"]", err)
			break
		}
		if count == few && seen == nil {
			seen = map[string]bool{}
			for _, p := range players {
				seen[string(p)] = true
			}
		}
		switch {
		case seen[string(player)], seen == nil && slices.ContainsFunc(players, func(p []byte) bool { return bytes.Equal(p, player) }):
			continue
		case seen == nil:
			players = append(players, player)
		default:
			seen[string(player)] = true
		}
		if joined, count = record.AppendItem(joined, player), count+1; count > limits.Capacity {
			d.note(field, checkRosterSize(count))
			break
		}
	}
	return string(joined), count
}

func checkRosterSize(size int) error {
	if size > limits.Capacity {
		return fmt.Errorf("lists more than %d", limits.Capacity)
	}
	return nil
}
