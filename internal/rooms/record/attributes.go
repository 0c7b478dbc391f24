package record

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/usher-rooms/usher/internal/wire/limits"
)

// Attribute is one of a room's labels.
type Attribute struct {
	Key, Value string
	// Number is the shortest spelling of a value that was sent as a number in another, or "".
	Number string
}

// Compare orders attributes by key.
func (a Attribute) Compare(b Attribute) int { return strings.Compare(a.Key, b.Key) }

// Attributes returns a map's pairs in order.
func Attributes(m map[string]string) []Attribute {
	pairs := make([]Attribute, 0, len(m))
	for key, value := range m {
		pairs = append(pairs, Attribute{Key: key, Value: value})
	}
	slices.SortFunc(pairs, Attribute.Compare)
	return pairs
}

// CheckAttributes checks the number of attributes and their size together.
func CheckAttributes(pairs []Attribute) error {
	if len(pairs) > limits.Attributes {
		return fmt.Errorf("has more than %d pairs", limits.Attributes)
	}
	size := 0
	for _, pair := range pairs {
		size += len(pair.Key) + len(pair.Value)
	}
	if size > limits.AttributeBytes {
		return fmt.Errorf("takes %d bytes, and the limit is %d", size, limits.AttributeBytes)
	}
	return nil
}

// Meaning returns what is compared of an attribute's value: true and false in lower case, and a
// whole number less its ".0". Any other text is itself, since version 1.10 is not 1.1.
func Meaning(value string) string {
	if value == "" || value[0] > '9' {
		for _, word := range [...]string{"true", "false"} {
			if len(value) == len(word) && strings.EqualFold(value, word) {
				return word
			}
		}
		return value
	}
	if whole, fraction, _ := strings.Cut(value, "."); fraction != "" && strings.Trim(fraction, "0") == "" && isWhole(whole) {
		return whole
	}
	return value
}

func isWhole(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}

// Hashes returns the names under which the free index has these attributes (lua/seats/lib/free_index.lua):
// one for each in order, then one for each Number. Being hashes, they hold nothing that a user wrote.
func Hashes(pairs []Attribute) string {
	var space [64]byte
	hashes := space[:0]
	for _, pair := range pairs {
		hashes = appendHash(hashes, pair.Key, Meaning(pair.Value))
	}
	for _, pair := range pairs {
		if pair.Number != "" {
			hashes = appendHash(hashes, pair.Key, pair.Number)
		}
	}
	return string(hashes)
}

// HashesOf returns the hash of each of a key's values.
func HashesOf(key string, values []string) string {
	var hashes []byte
	for _, value := range values {
		hashes = appendHash(hashes, key, Meaning(value))
	}
	return string(hashes)
}

func appendHash(hashes []byte, key, value string) []byte {
	var raw [8]byte
	binary.LittleEndian.PutUint64(raw[:], xxh3.HashStringSeed(value, xxh3.HashString(key)))
	return base64.RawURLEncoding.AppendEncode(hashes, raw[:])
}

// NoteOldHashes reads attributes as [Details] has them. Where layout 1, which hashed a value's text,
// had another hash, it maps that to the present one.
func NoteOldHashes(attributes string, renames map[string]string) {
	for pairs := fields(attributes); pairs != ""; {
		key, value := unescape(pairs.next()), unescape(pairs.next())
		if meaning := Meaning(value); meaning != value {
			renames[string(appendHash(nil, key, value))] = string(appendHash(nil, key, meaning))
		}
	}
}
