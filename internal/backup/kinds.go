package backup

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/usher-rooms/usher/internal/limits"
)

// A file has a section for each fleet, and then the global one. Within a section the stages come in
// order, and no script gets entries of two, since a stage reads from the store what earlier ones wrote.
type stage int

const (
	stageHead stage = iota + 1
	stageFiles
	stageAudit
	stageEvents
	stageRooms
	stageProcesses
	stageSessions
	stageGlobal
)

// kind says where entries may stand, and what their values must be so that no script fails on them.
type kind struct {
	stage             stage
	inFleet, inGlobal bool
	check             func(values []string) error
}

func values(checks ...check) func([]string) error {
	return func(values []string) error { return inTurn(values, checks...) }
}

var kinds = map[string]kind{
	// These two begin a section. A fleet is "env/name".
	"fleet":  {stageHead, true, false, values(isFleet)},
	"global": {stageHead, false, true, values()},

	// A field of the fleet's own hash, and its value.
	"setting": {stageHead, true, false, named(settings)},
	// A field of its ledger, and its value.
	"text": {stageHead, true, false, named(texts)},
	// Filter and deadline.
	"drain": {stageHead, true, false, values(joined(field, limits.CheckText, orEmpty(limits.CheckName), orEmpty(isCount), among("")), orEmpty(isTime))},
	// The record, and the text beside it.
	"deployment": {stageHead, true, false, values(isDeployment, isSpec)},

	// The environment, the fleet or shelf, the id, and how many bytes follow.
	"file": {stageFiles, true, true, values(limits.CheckName, limits.CheckName, isDigest, isWhole)},
	// What had a build whose file the front end lacked.
	"missing": {stageFiles, true, true, values(isPlain)},

	"audit": {stageAudit, true, true, checkLogged},
	"event": {stageEvents, true, false, checkLogged},

	// Name, record, last beat, config, stays, and the record of its process as it was at that moment.
	"room": {stageRooms, true, false, checkRoom},
	// Record and state. It follows its room.
	"lobby": {stageRooms, true, false, values(isLobby, orEmpty(isJSON))},
	// Record, samples, the stays that ended in it, and its orders.
	"process": {stageProcesses, true, false, values(isProcess, listOf(60, isSample), listOf(100, isStay), listOf(1000, isOrder))},
	// A session that is over: its id, until when it is kept, and why it ended.
	"session": {stageSessions, true, false, values(matching("a session", `session [^\x00-\x1f]+`), isTime, isWord)},

	// Hash and description.
	"key":     {stageGlobal, false, true, values(isDigest, keyShape.checkText)},
	"machine": {stageGlobal, false, true, values(machineShape.checkText)},
	"build":   {stageGlobal, false, true, values(isBuild)},
}

// settings are the fields of a fleet's own hash that are exported.
var settings = map[string]check{
	"beat_interval_ms": isDuration, "stale_after_ms": isDuration, "remove_after_ms": isDuration, "hold_ms": isDuration, "admit_ms": isDuration,
	"reconnect_ms": isTimer, "room_lifetime_ms": isTimer, "drain_ms": isTimer, "empty_timeout_ms": isTimer, "suspended_ttl_ms": isTimer,
	"max_rooms": isWhole, "webhook": isWebhook, "app": isTime, "current": isCount, "pending": isCount, "last_version": isCount,
	"lifetime_set_at": isTime, "retimed_at": isTime, "old_interval_ms": isDuration,
}

// texts are the fields of a fleet's ledger that belong to no room, process or deployment.
var texts = map[string]check{
	"home":   joined(" ", limits.CheckName, isWord),
	"app by": anyText, "app secret": anyText, "app name": anyText, "app auth": isJSON, "app service": isJSON,
}

func named(checks map[string]check) func([]string) error {
	return func(values []string) error {
		if err := inTurn(values, anyText, anyText); err != nil {
			return err
		} else if checks[values[0]] == nil {
			return fmt.Errorf("%s is unknown", limits.Quote(values[0]))
		}
		return within(values[0], checks[values[0]](values[1]))
	}
}

func isDuration(ms string) error { return cmp.Or(isWhole(ms), limits.CheckDuration(number(ms))) }

func isTimer(ms string) error { return cmp.Or(isWhole(ms), limits.CheckDurationOrOff(number(ms))) }

// number reads one that is checked elsewhere.
func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}
