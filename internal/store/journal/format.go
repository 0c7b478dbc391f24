package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
)

// The file is a header, the records of a snapshot, and the records appended since.
//
//	header  magic, version (4 bytes), the offset up to which the disk has confirmed the file (8), checksum (4)
//	record  the body's length (4), its checksum (4), a checksum of those two and the record's offset (4),
//	        the body, endMark
//	body    for each command its number of words, and each word after its length, all as uvarints
//
// Every later version must keep this header, so that it is told from damage.
const (
	magic   = "usher-store\n"
	version = 1

	headerSize = len(magic) + 16
	headSize   = 12
	// endMark is not zero, which is what a file system may show for bytes that it never stored.
	endMark = '\n'
)

// The reasons for which a file is refused.
var (
	ErrDamaged = errors.New("is damaged")
	ErrNewer   = errors.New("was written by a newer usher")
)

// Record is a list of commands that is kept whole or not at all. No command is empty.
type Record [][]string

var (
	order      = binary.LittleEndian
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

func checksum(data []byte) uint32 { return crc32.Checksum(data, castagnoli) }

// headChecksum covers the offset, so that a record which is missing or has moved is noticed.
func headChecksum(head []byte, offset int64) uint32 {
	return crc32.Update(checksum(head[:8]), castagnoli, order.AppendUint64(nil, uint64(offset)))
}

func encodeHeader(version uint32, confirmed int64) []byte {
	header := order.AppendUint64(order.AppendUint32([]byte(magic), version), uint64(confirmed))
	return order.AppendUint32(header, checksum(header))
}

func encodeRecord(record Record, offset int64) []byte {
	size := headSize + 1
	for _, command := range record {
		for _, word := range command {
			size += len(word) + 3
		}
	}
	data := make([]byte, headSize, size)
	for _, command := range record {
		data = binary.AppendUvarint(data, uint64(len(command)))
		for _, word := range command {
			data = append(binary.AppendUvarint(data, uint64(len(word))), word...)
		}
	}
	return seal(data, offset)
}

// seal fills in the head that data has room for before its body.
func seal(data []byte, offset int64) []byte {
	order.PutUint32(data, uint32(len(data)-headSize))
	order.PutUint32(data[4:], checksum(data[headSize:]))
	order.PutUint32(data[8:], headChecksum(data, offset))
	return append(data, endMark)
}

// decode gives each record of a file to apply, and returns the header's offset and where the last whole record ends.
// What follows that is an append that a crash cut short, unless the disk had confirmed it.
func decode(file []byte, apply func(Record) error) (confirmed, end int64, err error) {
	if confirmed, err = decodeHeader(file); err != nil {
		return 0, 0, err
	}
	stored := int64(len(bytes.TrimRight(file, "\x00")))
	for end = int64(headerSize); end+headSize <= stored; {
		head := file[end : end+headSize]
		if order.Uint32(head[8:]) != headChecksum(head, end) {
			return 0, 0, fmt.Errorf("%w: the record at byte %d has a wrong length or checksum", ErrDamaged, end)
		}
		mark := end + headSize + int64(order.Uint32(head))
		if mark >= stored {
			break
		}
		body := file[end+headSize : mark]
		if order.Uint32(head[4:]) != checksum(body) || file[mark] != endMark {
			return 0, 0, fmt.Errorf("%w: the record at byte %d does not match its checksum", ErrDamaged, end)
		}
		record, err := decodeBody(body)
		if err == nil {
			err = apply(record)
		}
		if err != nil {
			return 0, 0, fmt.Errorf("%w: the record at byte %d cannot be used: %w", ErrDamaged, end, err)
		}
		end = mark + 1
	}
	if end < confirmed {
		return 0, 0, fmt.Errorf("%w: it is cut off after byte %d of at least %d", ErrDamaged, end, confirmed)
	}
	return confirmed, end, nil
}

func decodeHeader(file []byte) (confirmed int64, err error) {
	if len(file) >= headerSize {
		stored, confirmed := order.Uint32(file[len(magic):]), int64(order.Uint64(file[len(magic)+4:]))
		whole := bytes.HasPrefix(file, encodeHeader(stored, confirmed))
		if whole && stored > version {
			return 0, fmt.Errorf("%w: it has format %d, and this one knows up to %d", ErrNewer, stored, version)
		}
		if whole && stored == version && confirmed >= int64(headerSize) {
			return confirmed, nil
		}
	}
	return 0, fmt.Errorf("%w: it does not start with a whole header", ErrDamaged)
}

func decodeBody(body []byte) (Record, error) {
	// Neither a count nor a length can be more than the bytes that are left.
	number := func() (int, bool) {
		n, size := binary.Uvarint(body)
		if size <= 0 || n > uint64(len(body)-size) {
			return 0, false
		}
		body = body[size:]
		return int(n), true
	}
	var record Record
	for len(body) > 0 {
		words, ok := number()
		if !ok || words == 0 {
			return nil, errors.New("a command has a wrong number of words")
		}
		command := make([]string, words)
		for i := range command {
			length, ok := number()
			if !ok {
				return nil, errors.New("a word has a wrong length")
			}
			command[i], body = string(body[:length]), body[length:]
		}
		record = append(record, command)
	}
	return record, nil
}
