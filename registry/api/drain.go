package api

// Drained answers a drain of a fleet.
type Drained struct {
	// Rooms counts the live rooms that match now. The drain also holds for later ones.
	Rooms int `json:"rooms"`
}

// NothingUndone answers the undo of a drain that was not in force.
type NothingUndone struct {
	// Undone is always false. An undo that ends a drain has no body.
	Undone  bool   `json:"undone"`
	Message string `json:"message"`
}
