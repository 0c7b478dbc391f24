package sim

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// Habits is how the players of a game behave.
type Habits struct {
	LargestParty int
	// Travel is from the reservation to the server's door, Loading from there into the match.
	Travel, Loading, Stay Span
	// NoShows is the share of parties that never use their tickets.
	NoShows float64
}

// Party is some players who come together, and what they will do.
type Party struct {
	Players               []string
	Travel, Loading, Stay time.Duration
	NoShow                bool
}

// Crowd makes up players. No two of them have the same id.
type Crowd struct {
	rand *rand.Rand
	made int
}

// NewCrowd keeps the source for itself.
func NewCrowd(random *rand.Rand) *Crowd { return &Crowd{rand: random} }

var (
	firstWords = []string{
		"Amber", "Brisk", "Cosmic", "Dusty", "Ember", "Frost", "Gilded", "Hollow", "Iron", "Jade", "Keen", "Lunar",
		"Misty", "Neon", "Onyx", "Pixel", "Quiet", "Rusty", "Solar", "Turbo", "Umber", "Velvet", "Wild", "Zesty",
	}
	lastWords = []string{
		"Badger", "Comet", "Drake", "Falcon", "Gecko", "Heron", "Jackal", "Koala", "Lynx", "Moth", "Nomad", "Otter",
		"Panda", "Quokka", "Raven", "Sprout", "Tiger", "Viper", "Walrus", "Wizard", "Yak", "Noodle", "Pilot",
	}
)

// Player makes up an id.
func (c *Crowd) Player() string {
	// The lists' lengths have no common factor, so each pair of words comes once in a round.
	n := c.made
	c.made++
	first, last := n%len(firstWords), n%len(lastWords)
	round := n / (len(firstWords) * len(lastWords))
	return fmt.Sprint(firstWords[first], lastWords[last], 100*round+c.rand.IntN(100))
}

// Party makes up the next party. Small ones are the most common.
func (c *Crowd) Party(h Habits) Party {
	p := Party{
		Players: make([]string, 1+min(c.rand.IntN(h.LargestParty), c.rand.IntN(h.LargestParty))),
		Travel:  h.Travel.Draw(c.rand), Loading: h.Loading.Draw(c.rand), Stay: h.Stay.Draw(c.rand),
		NoShow: c.rand.Float64() < h.NoShows,
	}
	for i := range p.Players {
		p.Players[i] = c.Player()
	}
	return p
}
