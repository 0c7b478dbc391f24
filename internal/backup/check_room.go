package backup

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/usher-rooms/usher/internal/limits"
	"github.com/usher-rooms/usher/internal/record"
)

// termSize is that of lua/lib/free_index.lua.
const termSize = 11

var (
	isStamp      = matching("a beat's time", `[1-9]\d{12}[\d.]{0,64}`)
	isTerms      = matching("a list of terms", `([!-~]{11})*`)
	isAttributes = matching("a list of attributes", `([^\x00-\x1f]*\x1f[^\x00-\x1f]*\x1f)*`)
	isRoster     = listOf(10*limits.Capacity, limits.CheckID)
	isStay       = joined(" ", limits.CheckRoomName, isWord, isProcessID, isTime, orEmpty(isTime))
	isHold       = joined(field, limits.CheckID, among("held", "admitted", "connected", "rejoining"), isTime, isPlain, isPlain, isPlain)

	// head is the profile, tally and details of lua/lib/record.lua, up to the attributes.
	head = []check{
		limits.CheckText, limits.CheckText, orEmpty(limits.CheckName), isCount, among("open", "self_closed", "draining", "closing"), isFlag, isTerms,
		isTime, orEmpty(isCount), orEmpty(isCount), among("open", "full", "draining", "self_closed", "session_closing"),
		isCount, isCount, isCount, isFlag, isFlag, orEmpty(isTime), orEmpty(isTime),
		isPlain, isPlain, isCount, isPlain, isPlain, isAttributes,
	}

	marksShape = object{
		"removed?":  mapOf(limits.CheckID, text(matching("the state of a removal", `listed|gone|\d{13}`))),
		"operator?": text(orEmpty(isTime)), "closing?": text(isWord), "told?": text(isWord),
		"drain?": object{"cause": text(isWord), "at?": text(isTime)}.check,
		"hosted?": object{
			"attributes": text(isAttributes), "terms": text(isTerms), "private": text(isFlag), "version": aVersion, "pinned?": aVersion,
			"runtime?": text(isWord), "host?": text(isPlain), "port?": text(isCount), "transport?": text(isWord), "shelf?": text(isWord),
			"ready?": aTime, "wanted?": aTime, "at?": aTime, "paused?": numberIn(-1e12, 1e12, true), "tries?": aCount,
			"sdk?": aBool, "reported?": aBool, "woken?": aBool, "left?": text(isProcessID), "avoid?": text(isWord),
			"status?": text(among("suspended", "destroyed")), "reason?": text(isWord), "error?": aText,
			"seats?": object{"session": text(orEmpty(isWord)), "roster": text(isRoster), "holds": text(isHolds)}.check,
		}.check,
	}
)

func isProcessID(id string) error {
	return ensure(record.IsProcessID(id), "is not the id of a process")
}

// isHolds checks what lua/lib/holds.lua writes.
func isHolds(stored string) error {
	if stored == "" {
		return nil
	}
	header, entries, _ := strings.Cut(stored, item)
	if err := cmp.Or(joined(field, isCount, isCount, isTime)(header), listOf(10*limits.Capacity, isHold)(entries+item)); err != nil {
		return err
	}
	seats, players := map[string]int{}, map[string]bool{}
	for hold := range strings.SplitSeq(entries, item) {
		values := strings.Split(hold, field)
		if players[values[0]] {
			return errors.New("a player has two seats")
		}
		players[values[0]] = true
		seats[values[1]]++
	}
	return ensure(strings.HasPrefix(header, strconv.Itoa(seats["held"])+field+strconv.Itoa(seats["admitted"])+field), "the seats are miscounted")
}

func checkRoom(values []string) error {
	if err := inTurn(values, limits.CheckRoomName, anyText, orEmpty(isStamp), orEmpty(isJSON), listOf(20, isStay), anyText); err != nil {
		return err
	}
	return within(values[0], checkRecord(values[1], values[2], values[4], values[5]))
}

func checkRecord(stored, beat, stays, process string) error {
	parts := strings.SplitN(stored[min(len(stored), record.RollIDSize):], part, 5)
	if err := inTurn(parts, anyText, anyText, isRoster, isHolds); err != nil {
		return err
	}
	values := strings.SplitN(parts[0], field, len(head))
	marks, err := marksShape.read(cmp.Or(parts[1], "{}"))
	if err := cmp.Or(inTurn(values, head...), within("marks", err)); err != nil {
		return err
	}
	instance, session, hosted := values[0], values[1], marks.table("hosted")
	if hosted == nil {
		return ensure(beat != "" && instance != "" && !record.IsProcessID(instance), "an external room needs a beat and an instance of its own")
	}
	if err := cmp.Or(
		ensure(stays != "", "a hosted room needs its placements"),
		ensure(len(hosted.text("terms")) == strings.Count(hosted.text("attributes"), field)/2*termSize, "its terms are not those of its attributes"),
		ensure(!hosted.has("ready") || hosted.has("wanted"), "it is ready, and was never wanted"),
	); err != nil {
		return err
	}
	switch {
	case hosted.has("status"):
		return ensure(hosted.has("at") && hosted.has("reason") && parts[2]+parts[3] == "" && values[11]+values[12] == "00",
			"a dormant room needs a time and a reason, and has no seats")
	case beat == "":
		return errors.New("a live room needs a beat")
	case instance == "":
		return ensure(process == "", "it waits for a process, and has one")
	}
	p, err := readProcess(process)
	return cmp.Or(within("process", err), isWord(session), ensure(p.text("id") == instance, "it comes with another process than its own"))
}
