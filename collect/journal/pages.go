package journal

import (
	"bytes"
	"os"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"

	"thresh/collect/fetch"
	"thresh/pipeline/jsonl"
)

// pageStore is a file of compressed pages that is only ever appended to. It is safe for concurrent use.
type pageStore struct {
	file *os.File
	info os.FileInfo

	mu   sync.Mutex
	size int64
}

func openPageStore(path string, flags int) (*pageStore, error) {
	file, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return &pageStore{file: file, info: info, size: info.Size()}, nil
}

// storedPage heads a page in the pages file. Its views follow a newline, and
// the whole is one Zstandard frame, which has a checksum.
type storedPage struct {
	*fetch.Page `json:",inline"`
	Lengths     []int `json:"lengths"`
}

var (
	buffers = sync.Pool{New: func() any { return new([2][]byte) }}
	packer  = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithLowerEncoderMem(true))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
)

func (s *pageStore) store(page *fetch.Page) (jsonl.Span, error) {
	head := storedPage{Page: page}
	for _, view := range page.Views {
		head.Lengths = append(head.Lengths, len(view))
	}
	encoded, err := json.Marshal(head, jsonl.Lenient)
	if err != nil {
		return jsonl.Span{}, err
	}
	pair := buffers.Get().(*[2][]byte)
	defer buffers.Put(pair)
	plain := append(append(pair[0][:0], encoded...), '\n')
	for _, view := range page.Views {
		plain = append(plain, view...)
	}
	pair[0], pair[1] = plain, packer().EncodeAll(plain, pair[1][:0])
	return s.storePacked(pair[1])
}

func (s *pageStore) storePacked(packed []byte) (jsonl.Span, error) {
	s.mu.Lock()
	span := jsonl.Span{Offset: s.size, Length: len(packed)}
	s.size += int64(len(packed))
	s.mu.Unlock()
	_, err := s.file.WriteAt(packed, span.Offset)
	return span, err
}

// adopt copies a page from another store, unless both are the same file.
func (s *pageStore) adopt(from *pageStore, span jsonl.Span) (jsonl.Span, error) {
	if os.SameFile(s.info, from.info) || span.Length == 0 {
		return span, nil
	}
	return s.storePacked(readAt(from.file, span))
}

// load returns a stored page, or nil if it is missing or damaged.
func (s *pageStore) load(span jsonl.Span) *fetch.Page {
	plain, err := unpacker().DecodeAll(readAt(s.file, span), nil)
	encoded, views, _ := bytes.Cut(plain, []byte{'\n'})
	head := storedPage{Page: &fetch.Page{}}
	if err != nil || json.Unmarshal(encoded, &head, jsonl.Lenient) != nil {
		return nil
	}
	for _, length := range head.Lengths {
		head.Views, views = append(head.Views, views[:length]), views[length:]
	}
	return head.Page
}
