package format

import (
	"cmp"
	"errors"
	"io"
	"math"
	"runtime"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/format/docx"
)

// cachedText bounds the bytes of rendered text that are kept, beyond the latest.
const cachedText = 32 << 20

// Documents is the format of Word documents, whose view is Markdown. Text cannot be rendered
// in parts, so the latest are kept. Its refusals are of the type [*docx.Error].
type Documents struct {
	options docx.Options
	// turns bounds the documents that are unpacked at once.
	turns chan struct{}

	mu    sync.Mutex
	texts *simplelru.LRU[xxh3.Uint128, []byte] // by the hash of the stored bytes
	size  int
}

var _ Format = (*Documents)(nil)

// NewDocuments returns the format. It is safe for concurrent use.
func NewDocuments(o docx.Options) *Documents {
	d := &Documents{options: o, turns: make(chan struct{}, min(runtime.NumCPU(), 4))}
	d.texts, _ = simplelru.NewLRU(math.MaxInt, func(_ xxh3.Uint128, text []byte) { d.size -= weightOf(text) }) // fails only for a size below 1
	return d
}

func weightOf(text []byte) int {
	const entry = 128
	return cap(text) + entry
}

// Name implements [Format].
func (d *Documents) Name() string { return "docx" }

// Open implements [Format].
func (d *Documents) Open(stored io.ReaderAt, size int64) (Content, error) {
	text, hash, err := d.render(stored, size)
	if err != nil {
		return nil, err
	}
	return &documentText{d, hash, size, int64(len(text))}, nil
}

func (d *Documents) render(stored io.ReaderAt, size int64) (text []byte, hash xxh3.Uint128, err error) {
	d.turns <- struct{}{}
	defer func() { <-d.turns }()
	// One byte more than the limit is enough to be refused.
	data := make([]byte, min(size-1, cmp.Or(d.options.MaxBytes, docx.DefaultMaxBytes))+1)
	if n, err := stored.ReadAt(data, 0); n < len(data) && errors.Is(err, io.EOF) {
		return nil, hash, codec.ErrStale
	} else if n < len(data) {
		return nil, hash, err
	}
	hash = xxh3.Hash128(data)
	if text, ok := d.cached(hash); ok {
		return text, hash, nil
	}
	document, err := docx.Open(data, d.options)
	if err != nil {
		return nil, hash, err
	}
	d.keep(hash, document.Markdown())
	return document.Markdown(), hash, nil
}

func (d *Documents) cached(hash xxh3.Uint128) ([]byte, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.texts.Get(hash)
}

func (d *Documents) keep(hash xxh3.Uint128, text []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.texts.Remove(hash)
	for d.size > cachedText {
		d.texts.RemoveOldest()
	}
	d.texts.Add(hash, text)
	d.size += weightOf(text)
}

// documentText is the view of one version of a document.
type documentText struct {
	format           *Documents
	hash             xxh3.Uint128
	storedSize, size int64
}

func (t *documentText) Size() int64 { return t.size }

func (t *documentText) ReadAt(stored io.ReaderAt, p []byte, off int64) (int, error) {
	text, ok := t.format.cached(t.hash)
	if !ok {
		again, hash, err := t.format.render(stored, t.storedSize)
		if hash != t.hash && hash != (xxh3.Uint128{}) {
			return 0, codec.ErrStale
		}
		if text = again; err != nil {
			return 0, err
		}
	}
	return copy(p, text[min(off, t.size):]), nil
}

// Edit implements [Format]. With no stored bytes, the editor makes a new document.
func (d *Documents) Edit(stored []byte) (Editor, error) {
	if len(stored) == 0 {
		return documentEditor(func(text []byte) (docx.Result, error) { return docx.New(text, d.options) }), nil
	}
	open := sync.OnceValues(func() (*docx.Document, error) { return docx.Open(stored, d.options) })
	return documentEditor(func(text []byte) (docx.Result, error) {
		document, err := open()
		if err != nil {
			return docx.Result{}, err
		}
		return document.Apply(text)
	}), nil
}

type documentEditor func(text []byte) (docx.Result, error)

func (documentEditor) Check(part []byte) error { return docx.Check(part) }

func (apply documentEditor) Apply(text []byte) (Result, error) {
	saved, err := apply(text)
	r := Result{Stored: saved.Stored}
	for _, n := range saved.Notices {
		r.Notices = append(r.Notices, Notice{n.Reason, n.Line, n.Message})
	}
	return r, err
}
