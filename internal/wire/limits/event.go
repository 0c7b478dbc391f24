package limits

import (
	"fmt"
	"regexp"
)

var eventID = regexp.MustCompile(`^\d{1,18}(-\d{1,18})?$`)

// CheckEventID checks the id of an event.
func CheckEventID(id string) error {
	if !eventID.MatchString(id) {
		return fmt.Errorf("%s is not the id of an event", Quote(id))
	}
	return nil
}
