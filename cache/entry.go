package cache

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/crc32"
	"time"
)

// Key identifies an entry. Callers derive it from a cryptographic hash.
type Key [16]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// ParseKey reads what String wrote.
func ParseKey(text string) (key Key, ok bool) {
	if len(text) != 2*len(key) {
		return key, false
	}
	_, err := hex.Decode(key[:], []byte(text))
	return key, err == nil
}

// Kind says what an entry's value is. Its meaning is the caller's.
type Kind uint8

// Entry is a stored value.
type Entry struct {
	Key    Key
	Kind   Kind
	Stored time.Time
	// Expires is when the entry must be deleted; the zero time is never.
	Expires time.Time
	Value   []byte
}

func (e Entry) expired(now time.Time) bool { return !e.Expires.IsZero() && !e.Expires.After(now) }

// A record describes itself, so that it can be found in a file whose tree is lost:
//
//	magic 4 | length 4 | CRC-32C of the rest 4 | key 16 | kind 1 | stored 8 | expires 8 | value
//
// Numbers are big-endian, and times are Unix milliseconds. The magic is not valid UTF-8, so no value holds it.
var magic = []byte{0xff, 't', 'h', formatVersion}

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

func (e Entry) encode() []byte {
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

// decode returns an entry whose value lies within record.
func decode(record []byte) (Entry, error) {
	if len(record) < valueAt || !bytes.HasPrefix(record, magic) ||
		int(binary.BigEndian.Uint32(record[lengthAt:])) != len(record) ||
		binary.BigEndian.Uint32(record[sumAt:]) != crc32.Checksum(record[keyAt:], castagnoli) {
		return Entry{}, fmt.Errorf("%w: an entry fails its checksum", errDamaged)
	}
	return Entry{
		Key:     Key(record[keyAt:kindAt]),
		Kind:    Kind(record[kindAt]),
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
