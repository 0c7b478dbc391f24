package report

import (
	"cmp"
	"fmt"

	"github.com/usher-rooms/usher/internal/wire/extrafields"
	"github.com/usher-rooms/usher/internal/wire/lenient"
	"github.com/usher-rooms/usher/internal/wire/limits"
	"github.com/usher-rooms/usher/registry/api"
)

// address collects the fields of connect.
type address struct {
	known [4]lenient.Value
	// extra has the other fields as JSON, each after a comma, and seen has them by name.
	extra []byte
	seen  map[string]lenient.Value
}

func (d *decoder) connect() api.Connect {
	object := d.fields[fieldConnect]
	d.note("connect", object.WantObject())
	var a address
	for key, value := range object.Fields() {
		i := key.Match(extrafields.Known)
		if i >= 0 || key.Match([]string{extrafields.Name}) < 0 || value.WantObject() != nil {
			d.take(&a, i, key, value)
			continue
		}
		for key, value := range value.Fields() {
			d.take(&a, key.Match(extrafields.Known), key, value)
		}
	}
	connect := api.Connect{
		Host:      d.verbatim("connect.host", a.known[0]),
		Port:      d.number("connect.port", a.known[1], limits.Port),
		Transport: d.verbatim("connect.transport", a.known[2]),
		String:    d.verbatim("connect.string", a.known[3]),
	}
	if a.extra != nil {
		a.extra[0] = '{'
		connect.Extra = api.Object(append(a.extra, '}'))
	}
	if size := len(connect.Host) + len(connect.Transport) + len(connect.String) + len(connect.Extra); size > limits.ConnectText {
		d.note("connect", fmt.Errorf("takes at least %d bytes, and the limit is %d", size, limits.ConnectText))
	}
	return connect
}

// take adds a field, whose position among the known ones is given, or -1.
func (d *decoder) take(a *address, known int, key, value lenient.Value) {
	if known >= 0 {
		if a.known[known].Disagrees(value) {
			d.note("connect."+extrafields.Known[known], lenient.ErrTwice)
		}
		a.known[known] = value
		return
	}
	if len(a.extra) > limits.ConnectText {
		return
	}
	name, nameErr := key.Text()
	text, err := value.Compact()
	if earlier, found := a.seen[string(name)]; !found {
		if a.seen == nil {
			a.seen = map[string]lenient.Value{}
		}
		a.seen[string(name)] = value
		a.extra = fmt.Appendf(a.extra, ",%s:%s", key.Raw(), text)
	} else if earlier.Disagrees(value) {
		err = lenient.ErrTwice
	}
	if err = cmp.Or(nameErr, err); err != nil {
		d.note("connect["+key.String()+"]", err)
	}
}
