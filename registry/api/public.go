package api

// PublicList opens a fleet's list of rooms to anyone.
type PublicList struct {
	// Attributes names those that the list shows.
	Attributes []string `json:"attributes"`
	// Connect shows each room's address too.
	Connect bool `json:"connect"`
}

// PublicRoom is a room as a server browser shows it.
type PublicRoom struct {
	Name       string               `json:"name"`
	Region     string               `json:"region"`
	Placement  Placement            `json:"placement"`
	Capacity   int                  `json:"capacity"`
	Players    int                  `json:"players"`
	Held       int                  `json:"held"`
	Free       int                  `json:"free"`
	Teams      map[string]TeamSeats `json:"teams,omitempty"`
	Attributes map[string]string    `json:"attributes"`
	Connect    *Connect             `json:"connect,omitempty"`
}

// PublicRoomsQuery filters, sorts and pages a public list.
type PublicRoomsQuery struct {
	Region              string
	Placement           Placement
	MinFree, MinPlayers int
	// Attributes must be among those that the list shows.
	Attributes map[string]string
	// Search is part of the name, in any case.
	Search string
	// Sort is players (the default), free, name, region or attr.KEY.
	Sort string
	// Order is asc or desc. The default is desc for players and asc for the rest.
	Order  string
	Limit  int
	Cursor string
}

// PublicRoomPage is a page of a public list.
type PublicRoomPage struct {
	Rooms []PublicRoom `json:"rooms"`
	// Total counts the rooms that match, on all pages.
	Total      int     `json:"total"`
	NextCursor *string `json:"next_cursor"`
	// AgeMS is how old the list is.
	AgeMS int64 `json:"age_ms"`
}
