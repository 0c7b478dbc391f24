// Examplegame is a game server and its client. Its code is in internal/cli/demo/examplegame, where `usher demo` finds it too.
package main

import (
	"os"

	"github.com/usher-rooms/usher/internal/cli/demo/examplegame"
)

func main() { examplegame.Main(os.Args) }
