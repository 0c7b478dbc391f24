// Package sdk holds the behaviour of the game servers' SDKs, once: each scenario drives the same small game
// in Go, C# and TypeScript against a real usher. The games are in testdata, and are built outside the checkout
// from the packages that a studio would install.
//
// A game binds PORT. Unless it is hosted, it always has one room "match", with the teams red and blue.
// It prints a line for each callback, and ends on SIGTERM. A player says lines, of which the first is join:
//
//	join TICKET    answered by "welcome PLAYER TEAM DATA" or "refused CODE"
//	set KEY VALUE  sets the room's only attribute
//	phase NAME     sets its phase, to open or self_closed
//	config         answered by "config JSON"
//	end JSON       ends the match with a result
//
// With FAIL set, each callback throws after its work.
package sdk
