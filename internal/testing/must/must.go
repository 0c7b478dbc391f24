// Package must ends a test at an error that is not its subject.
package must

// T is a test, or a property that is being checked.
type T interface {
	Helper()
	Fatal(...any)
}

// Do fails the test on an error.
func Do(t T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Get returns a call's value, and panics on its error. It cannot take the test too, since the call's results must be all of its arguments.
func Get[V any](value V, err error) V {
	if err != nil {
		panic(err)
	}
	return value
}
