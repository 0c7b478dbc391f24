package api

// Team is one side of a room, or its spectators.
type Team struct {
	Capacity int `json:"capacity"`
	// Spectators take none of the room's own seats, and get theirs only by the team's name.
	Spectators bool `json:"spectators,omitempty"`
	// Players are for a [Report], in which they count as connected. A player under no team keeps the team of their seat.
	Players []string `json:"players,omitempty"`
}

// TeamSeats counts a team's seats, as a [Room] does its own.
type TeamSeats struct {
	Capacity   int  `json:"capacity"`
	Spectators bool `json:"spectators"`
	Players    int  `json:"players"`
	Held       int  `json:"held"`
	Free       int  `json:"free"`
}
