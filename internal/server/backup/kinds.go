package backup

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
	stageKept
	stageGlobal
	stagePast
)

// kind says where entries may stand, and how many values they have. What the values hold is the
// scripts' business: a file has them as the store did, and its checksum vouches for that.
type kind struct {
	stage             stage
	inFleet, inGlobal bool
	values            int
}

// logged is the size of an entry of a stream: its id, then any number of names and values.
const logged = -1

var kinds = map[string]kind{
	// These two begin a section. A fleet is "env/name".
	"fleet":  {stageHead, true, false, 1},
	"global": {stageHead, false, true, 0},

	// The version of the layout that the fleet's records have. Without this entry, it is 1.
	"layout": {stageHead, true, false, 1},
	// A field of the fleet's own hash, and its value.
	"setting": {stageHead, true, false, 2},
	// A field of its hosting records, and its value.
	"text": {stageHead, true, false, 2},
	// Filter and deadline.
	"drain": {stageHead, true, false, 2},
	// The record, and the text beside it.
	"deployment": {stageHead, true, false, 2},

	// The environment, the fleet or folder, the id, and how many bytes follow.
	"file": {stageFiles, true, true, 4},
	// What had a build whose file the front end lacked.
	"missing": {stageFiles, true, true, 1},

	"audit": {stageAudit, true, true, logged},
	"event": {stageEvents, true, false, logged},

	// Name, record, last beat, config, assignments, and the record of its process as it was at that moment.
	"room": {stageRooms, true, false, 6},
	// Record and state. It follows its room.
	"lobby": {stageRooms, true, false, 2},
	// Record, samples, the assignments that ended in it, and its orders.
	"process": {stageProcesses, true, false, 4},
	// What is kept for a time of a session or a silent room: its id, until when, and its value.
	"session": {stageKept, true, false, 3},

	// Hash and description.
	"key":     {stageGlobal, false, true, 2},
	"machine": {stageGlobal, false, true, 1},
	"build":   {stageGlobal, false, true, 1},

	// A fleet that was deleted, and an entry of its audit log as a JSON list: the id, then names and values.
	"past": {stagePast, false, true, 2},
}

func (k kind) takes(values int) bool {
	return values == k.values || k.values == logged && values >= 3 && values%2 == 1
}
