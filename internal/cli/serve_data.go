package cli

import (
	"fmt"
	"os"

	"github.com/usher-rooms/usher/internal/server"
	"github.com/usher-rooms/usher/internal/store"
	"github.com/usher-rooms/usher/internal/support/statedir"
)

// chooseDataDir leaves the folder empty only where nothing is to be kept.
func chooseDataDir(config *server.Config) error {
	embedded := config.RedisURL == ""
	switch {
	// The image and the systemd unit always set the variable.
	case embedded && config.Volatile && (config.DataDir == "" || config.DataDir == os.Getenv("USHER_DATA_DIR")):
		config.DataDir = ""
		return nil
	case embedded && config.Volatile:
		return usagef("--volatile keeps the embedded store in memory only, and --data-dir keeps it in %s; give one of the two", config.DataDir)
	case config.DataDir != "":
		if err := os.MkdirAll(config.DataDir, 0o755); err != nil {
			return fmt.Errorf("--data-dir cannot be used: %w", err)
		}
		return nil
	}
	// Each store removes the builds that none of its deployments names, so the two share no folder.
	name := "serve"
	if embedded {
		name = "serve-embedded"
	}
	var err error
	if config.DataDir, err = statedir.Of(name); err != nil && !config.Volatile {
		return fmt.Errorf("this user has no state folder (%w); give --data-dir, or --volatile to keep nothing there", err)
	}
	return nil
}

func sayWhatIsKept(config server.Config) {
	const limit = "the embedded store suits a laptop or a small game, up to about 2,000 rooms (use --redis for more), and "
	switch {
	case config.RedisURL == "" && config.Volatile:
		config.Log.Warn().Msg(limit + "with --volatile keeps nothing when usher stops")
	case config.RedisURL == "":
		config.Log.Info().Msg(limit + "keeps its data in " + config.DataDir)
	case store.HasEmbeddedData(config.DataDir):
		config.Log.Warn().Msgf("%s has an embedded store's data, which is not used with --redis; to move it, serve it without --redis and run 'usher export', "+
			"then 'usher import' here. No build is removed until its folder 'store' is gone", config.DataDir)
	}
}
