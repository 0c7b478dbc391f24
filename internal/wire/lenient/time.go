package lenient

import (
	"fmt"
	"reflect"
	"time"

	"github.com/usher-rooms/usher/registry/api"
)

var timeType = reflect.TypeFor[api.Time]()

// decodeTime refuses a time with no zone, which could mean any of them.
func decodeTime(v Value, into reflect.Value) error {
	text, _ := v.Text() // what is no text is no time
	at, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		return fmt.Errorf("%v is not a time with its zone, such as 2030-01-31T12:00:00Z", v)
	}
	into.Set(reflect.ValueOf(api.Time{Time: at}))
	return nil
}
