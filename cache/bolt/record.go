package bolt

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"thresh/cache"
)

// A record describes itself, so that it can be found in a file whose tree is lost:
//
//	magic 4 | length 4 | CRC-32C of the rest 4 | key 16 | kind 1 | stored 8 | expires 8 | value
//
// Numbers are big-endian, and times are Unix milliseconds. The magic is not valid
// UTF-8, so no value holds it. A record of kind 0 says that its key was deleted.
var magic = []byte{0xff, 't', 'h', 1}

const (
	lengthAt  = 4
	sumAt     = 8
	keyAt     = 12
	kindAt    = 28
	storedAt  = 29
	expiresAt = 37
	valueAt   = 45
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func encode(e cache.Entry) []byte {
	record := append(make([]byte, valueAt, valueAt+len(e.Value)), e.Value...)
	copy(record, magic)
	binary.BigEndian.PutUint32(record[lengthAt:], uint32(len(record)))
	copy(record[keyAt:], e.Key[:])
	record[kindAt] = byte(e.Kind)
	copy(record[storedAt:], encodeTime(e.Stored))
	copy(record[expiresAt:], encodeTime(e.Expires))
	binary.BigEndian.PutUint32(record[sumAt:], crc32.Checksum(record[keyAt:], castagnoli))
	return record
}

func intact(record []byte) bool {
	return len(record) >= valueAt &&
		bytes.HasPrefix(record, magic) &&
		int(binary.BigEndian.Uint32(record[lengthAt:])) == len(record) &&
		binary.BigEndian.Uint32(record[sumAt:]) == crc32.Checksum(record[keyAt:], castagnoli)
}

// decode returns an entry whose value lies within record.
func decode(record []byte) (cache.Entry, error) {
	if !intact(record) {
		return cache.Entry{}, fmt.Errorf("%w: an entry fails its checksum", errDamaged)
	}
	return cache.Entry{
		Key:     cache.Key(record[keyAt:kindAt]),
		Kind:    cache.Kind(record[kindAt]),
		Stored:  decodeTime(record[storedAt:]),
		Expires: decodeTime(record[expiresAt:]),
		Value:   record[valueAt:],
	}, nil
}

func encodeNumber(n uint64) []byte { return binary.BigEndian.AppendUint64(nil, n) }

func decodeNumber(b []byte) uint64 {
	if len(b) < 8 {
		return 0
	}
	return binary.BigEndian.Uint64(b)
}

func encodeTime(t time.Time) []byte {
	if t.IsZero() {
		return encodeNumber(0)
	}
	return encodeNumber(uint64(t.UnixMilli()))
}

func decodeTime(b []byte) time.Time {
	if milliseconds := decodeNumber(b); milliseconds != 0 {
		return time.UnixMilli(int64(milliseconds)).UTC()
	}
	return time.Time{}
}
