package demo

import (
	"fmt"
	"os"

	"github.com/usher-rooms/usher/internal/cli/demo/examplegame"
)

// GameCommand is the hidden command of usher that calls [Game].
const GameCommand = "demo-game"

// Game runs the example game for the demo that owns a folder. A hosted process outlives its agent
// by design, so this one watches the demo, and clears up after one that was killed.
func Game(path string, flags []string) error {
	home, err := findFolder(path)
	if err != nil {
		return fmt.Errorf("only 'usher demo' can start this: %w", err)
	}
	go func() {
		if home.awaitOwnersEnd() == nil {
			_ = home.remove() // nobody is left to tell
		}
		os.Exit(1)
	}()
	examplegame.Main(append([]string{GameCommand}, flags...))
	return nil
}
