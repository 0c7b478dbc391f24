package hathora

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"unicode/utf8"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Hathora's limits on what several operations take.

const roomConfigLength = 10_000

var roomIDForm = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,100}$`)

// checkRoomID checks the id that a caller chose for a new room, if it chose one.
func checkRoomID(id string) error {
	if id != "" && !roomIDForm.MatchString(id) {
		return limits.Field("roomId", fmt.Errorf("%s is not 1 to 100 of a-z A-Z 0-9 _ -", limits.Quote(id)))
	}
	return nil
}

func checkLength(field, text string, most int) error {
	if n := utf8.RuneCountInString(text); n > most {
		return limits.Field(field, fmt.Errorf("has %d characters, and the limit is %d", n, most))
	}
	return nil
}

// configOf returns a roomConfig as a room's config: a JSON string, or nothing for "".
func configOf(roomConfig string) (json.RawMessage, error) {
	if err := checkLength("roomConfig", roomConfig, roomConfigLength); err != nil || roomConfig == "" {
		return nil, err
	}
	var config bytes.Buffer
	encoder := json.NewEncoder(&config)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(roomConfig); err != nil {
		return nil, err
	} else if config.Len() > limits.Config {
		return nil, limits.Field("roomConfig", fmt.Errorf("takes more than %d bytes as JSON", limits.Config))
	}
	return bytes.TrimSpace(config.Bytes()), nil
}
