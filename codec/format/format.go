// Package format is the seam between a file's stored bytes and its view.
//
// # Model
//
// A [Format] is one way to show stored bytes as UTF-8 text. Opening a file in it
// gives the [Content] to read. An [Editor] turns new text into new stored bytes,
// and changes only what was edited. A format that is an [Appender] can add to a
// file without knowing all of it, so it can be stored while it is being written.
// [Text] is one; [Documents] is not.
//
// Nothing here does I/O of its own. The one lock guards the texts that [Documents] keeps.
package format

import (
	"io"

	"github.com/utf8fs/utf8fs/codec/normalize"
)

// Format shows stored bytes as text.
type Format interface {
	// Name is the format as the log and the state folder spell it, such as "gbk,crlf".
	Name() string
	// Open reads a file once, for the size of its view.
	Open(stored io.ReaderAt, size int64) (Content, error)
	// Edit returns the editor of a file that holds stored, which must not change meanwhile.
	Edit(stored []byte) (Editor, error)
}

// Content is the view of one version of a file. It holds no descriptor, so each read is given one.
type Content interface {
	Size() int64
	ReadAt(stored io.ReaderAt, p []byte, off int64) (int, error)
}

// Editor stores new text in place of a file's view.
type Editor interface {
	// Check refuses a piece of new text, cut between characters, that can never be stored.
	Check(part []byte) error
	// Apply returns the stored bytes for the whole text, once it has found that they read back as that.
	Apply(text []byte) (Result, error)
}

// Appender is a format whose files can grow at their end.
type Appender interface {
	Format
	// Append returns the bytes to add so that the view gains text. opened is what
	// Open gave for the file, or nil. It may fail with [codec.ErrNeedsRewrite].
	Append(stored io.ReaderAt, size int64, opened Content, text []byte) (Result, error)
}

// Result is text as it is to be stored.
type Result struct {
	// Stored shares no memory with the text.
	Stored []byte
	// Exact says that the view is certain to be the text, byte for byte.
	Exact bool
	// Folds are the characters that were stored as look-alikes.
	Folds   []normalize.Change
	Notices []Notice
}

// Notice is what the writer should know of a text that has been stored.
type Notice struct {
	Reason string
	// Line is 0 if it concerns none.
	Line    int
	Message string
}
