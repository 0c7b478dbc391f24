package store

// Reach is the environment and fleet to which a key is confined, each "" for any.
type Reach struct {
	Env   string `json:"env,omitempty"`
	Fleet string `json:"fleet,omitempty"`
}

// Covers reports whether all of another reach is within this one.
func (r Reach) Covers(other Reach) bool {
	return (r.Env == "" || r.Env == other.Env) && (r.Fleet == "" || r.Fleet == other.Fleet)
}

// Has reports whether a fleet is within the reach.
func (r Reach) Has(fleet Fleet) bool { return r.Covers(Reach{fleet.Env, fleet.Name}) }

// Meets reports whether some fleet is within both reaches.
func (r Reach) Meets(other Reach) bool {
	return (r.Env == "" || other.Env == "" || r.Env == other.Env) && (r.Fleet == "" || other.Fleet == "" || r.Fleet == other.Fleet)
}
