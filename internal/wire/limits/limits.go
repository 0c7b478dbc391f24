// Package limits holds the limits on what users send, and the checks for them.
// A check's error says what is wrong with the value; the caller adds the field.
package limits

import (
	"errors"
	"fmt"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/usher-rooms/usher/registry/api"
)

// The limits of the API.
const (
	Name           = 64
	RoomName       = 100
	Text           = 128
	ConnectText    = 4 << 10
	Attributes     = 32
	AttributeBytes = 4 << 10
	Capacity       = 10_000
	RoomsInBeat    = 1000
	Party          = 100
	Regions        = 100
	Teams          = 100
	SeatData       = 4 << 10
	Alternatives   = 100
	Removals       = 10_000
	Drains         = 1000
	Result         = 40 << 10
	Config         = 40 << 10
	Build          = 8 << 30
	Unpacked       = 32 << 30
	// Persisted is the size of the files that a room keeps, and Template that of one template.
	Persisted      = 4 << 30
	Template       = 1 << 20
	Body           = 4 << 20
	Nesting        = 32
	Head           = 16 << 10
	IdempotencyKey = 255
	Envs           = 100
	Fleets         = 1000
	Keys           = 10_000
	Machines       = 10_000
	Host           = 253
	Port           = 65535
	WaitMS         = 60_000
	DefaultPage    = 100
	Page           = 1000
	MinDurationMS  = 100
	// MaxDurationMS is ten years, which keeps every deadline at 13 digits.
	MaxDurationMS = 10 * 365 * 24 * 3600 * 1000
)

// ErrMissing is the error for a required value that was left out.
var ErrMissing = errors.New("is required")

// CheckName checks the name of an environment, fleet or region.
func CheckName(name string) error { return checkName(name, Name, false) }

// CheckRoomName checks the name of a room.
func CheckRoomName(name string) error { return checkName(name, RoomName, true) }

func checkName(name string, most int, colon bool) error {
	if name == "" {
		return ErrMissing
	}
	valid := len(name) <= most && name[0] != '.'
	for i := 0; valid && i < len(name); i++ {
		c := name[i]
		valid = c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' || c == '_' || c == '.' || c == '-' || colon && c == ':'
	}
	if valid {
		return nil
	}
	set := "A-Z a-z 0-9 _ . -"
	if colon {
		set += " :"
	}
	return fmt.Errorf("%s is not 1 to %d of %s, not starting with a dot", Quote(name), most, set)
}

// CheckText checks a player, instance, session or studio state. It may be empty.
func CheckText(text string) error {
	if len(text) > Text {
		return fmt.Errorf("%s is %d bytes long, and the limit is %d", Quote(text), len(text), Text)
	}
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return checkRunes(text)
		}
	}
	return nil
}

func checkRunes(text string) error {
	if !utf8.ValidString(text) {
		return fmt.Errorf("%s is not valid UTF-8", Quote(text))
	}
	for _, r := range text {
		if unicode.IsControl(r) {
			return fmt.Errorf("%s holds a control character", Quote(text))
		}
	}
	return nil
}

// CheckID is [CheckText] for a value that is required.
func CheckID(id string) error {
	if id == "" {
		return ErrMissing
	}
	return CheckText(id)
}

// CheckRange checks a whole number.
func CheckRange(n, least, most int64) error {
	if n < least || n > most {
		return fmt.Errorf("%d is not a whole number from %d to %d", n, least, most)
	}
	return nil
}

// CheckLimit is [CheckRange] for a limit that cannot be turned off.
func CheckLimit(n, least, most int64) error {
	err := CheckRange(n, least, most)
	if err != nil && n == 0 {
		return fmt.Errorf("%w; if it means no limit, give a high one, and if it means not set, leave it out", err)
	}
	return err
}

// CheckDuration checks a number of ms.
func CheckDuration(ms int64) error { return CheckLimit(ms, MinDurationMS, MaxDurationMS) }

// CheckDurationOrOff is [CheckDuration] for a timer that 0 turns off.
func CheckDurationOrOff(ms int64) error {
	if ms == 0 {
		return nil
	}
	return CheckDuration(ms)
}

// CheckVersion checks the version of a deployment, which is 0 when left out.
func CheckVersion(version int) error { return CheckRange(int64(version), 0, 999_999_999) }

// PageSize returns how many items a page holds, given a limit that is 0 when left out.
func PageSize(limit int) (int, error) {
	if limit == 0 {
		return DefaultPage, nil
	}
	return limit, Field("limit", CheckRange(int64(limit), 1, Page))
}

// Field turns the error of a check into an invalid_request that names the field. It keeps nil.
func Field(name string, err error) error {
	if err == nil {
		return nil
	}
	return api.ErrInvalidRequest.Errorf("%s: %v", name, err)
}

// Optional runs a check on a value unless it was left out.
func Optional(check func(string) error, value string) error {
	if value == "" {
		return nil
	}
	return check(value)
}

// OneOf checks an enum. It may be empty.
func OneOf[T ~string](value T, allowed ...T) error {
	for _, a := range allowed {
		if value == a {
			return nil
		}
	}
	if value == "" {
		return nil
	}
	return fmt.Errorf("%s is not one of %v", Quote(string(value)), allowed)
}

// Quote returns a user's text for a message: quoted, escaped and short.
func Quote(text string) string {
	const most = 48
	if len(text) <= most {
		return strconv.Quote(text)
	}
	cut := most
	for cut > most-utf8.UTFMax && !utf8.RuneStart(text[cut]) {
		cut--
	}
	return strconv.Quote(text[:cut]) + "…"
}
