// Package console has the ways in which a server with no SDK is told something: a line, or a signal.
package console

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

const player = "{player}"

// plainID has nothing that a console is known to read as a separator, a quote, a comment, an option or a wildcard.
var plainID = regexp.MustCompile(`^[\pL\pN_\[][\pL\pM\pN_.:@+=\[\]-]*$`)

// everyone are the words with which some consoles kick more than one player.
var everyone = regexp.MustCompile(`(?i)^all(bots)?$`)

// KickLine returns the line that removes a player, unless the id could do more than name them.
func KickLine(kickInput, id string) (string, error) {
	if !plainID.MatchString(id) || everyone.MatchString(id) {
		return "", fmt.Errorf("a console could take the id %s for more than a name", limits.Quote(id))
	}
	return strings.ReplaceAll(kickInput, player, id), nil
}

// SignalName returns a signal's name as it is stored, such as SIGINT for int.
func SignalName(name string) string {
	if name == "" {
		return ""
	}
	return "SIG" + strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(name)), "SIG")
}

// Check refuses ways to stop and to kick that cannot work.
func Check(stopSignal, stopInput, kickInput string) error {
	switch {
	case stopSignal != "" && stopInput != "":
		return limits.Field("stop_input", errors.New("cannot go with stop_signal; a server is asked to stop in one way"))
	case kickInput != "" && !strings.Contains(kickInput, player):
		return limits.Field("kick_input", errors.New("needs "+player+", as in kick "+player))
	}
	return cmp.Or(
		limits.Field("stop_signal", limits.OneOf(stopSignal, "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")),
		limits.Field("stop_input", limits.CheckLine(stopInput)),
		limits.Field("kick_input", limits.CheckLine(kickInput)),
	)
}
