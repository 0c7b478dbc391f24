package lenient

import (
	"bytes"
	"errors"
)

// ErrTwice is the error for a field or a map's key that comes again with another value.
var ErrTwice = errors.New("is given twice, with two values; send one of the two")

// Field returns an object's first value whose key means this name, as [Value.Match] sees it.
func (v Value) Field(name string) Value {
	for key, value := range v.Fields() {
		first := key.Raw()[1]
		if (key.kind() == kindEscaped || first|0x20 == name[0] || startsDecoration(first)) && key.Match([]string{name}) == 0 {
			return value
		}
	}
	return Value{}
}

// Match returns the position among names of the field that this key means, or -1. Letter case does not
// count, so studioState is studio_state; nor does what C# puts around the name of a member.
func (v Value) Match(names []string) int {
	key := v.inner()
	for i, name := range names {
		if string(key) == name {
			return i
		}
	}
	key = undecorated(v.unquoted())
	for i, name := range names {
		if sameName(key, name) {
			return i
		}
	}
	return -1
}

// flagPrefixes are C#'s, which cannot name a field private, and Unreal's.
var flagPrefixes = []string{"is_", "b_", "b_is_", "should_", "b_should_"}

// MeansFlag reports whether this key is a boolean field's name after a prefix, as isPrivate and bPrivate are.
func (v Value) MeansFlag(name string) bool {
	key := undecorated(v.unquoted())
	for _, prefix := range flagPrefixes {
		if sameName(key, prefix+name) {
			return true
		}
	}
	return false
}

func startsDecoration(c byte) bool { return c == '_' || c == '<' || c == 'm' }

// undecorated takes a name out of _name, name_, m_Name or <Name>k__BackingField.
func undecorated(key []byte) []byte {
	if property, found := bytes.CutSuffix(key, []byte(">k__BackingField")); found {
		return bytes.TrimPrefix(property, []byte("<"))
	}
	return bytes.Trim(bytes.TrimPrefix(key, []byte("m_")), "_")
}

// sameName takes any letter case, and a hyphen or nothing for an underscore.
func sameName(key []byte, name string) bool {
	at := 0
	for i := range len(name) {
		switch {
		case at < len(key) && (key[at] == name[i] || name[i] >= 'a' && key[at] == name[i]-'a'+'A' || name[i] == '_' && key[at] == '-'):
			at++
		case name[i] != '_':
			return false
		}
	}
	return at == len(key)
}

// Disagrees reports whether a field that had this value, if it had one, comes again with another.
func (v Value) Disagrees(again Value) bool {
	return v.doc != nil && v.differs(again)
}

func (v Value) differs(other Value) bool {
	read := Value.Text
	if v.kind() >= kindArray || other.kind() >= kindArray {
		read = Value.Compact
	}
	one, _ := read(v)
	two, _ := read(other)
	return !bytes.Equal(one, two) || v.Null() != other.Null()
}
