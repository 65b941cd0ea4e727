package docx

import (
	"cmp"
	"time"
)

// Tracking says whether edits are stored as revisions.
type Tracking string

// The values of [Options.Tracking].
const (
	// TrackAsDocument follows the document's own "track changes" setting.
	TrackAsDocument Tracking = ""
	TrackOn         Tracking = "on"
	TrackOff        Tracking = "off"
)

// What holds where [Options] leave a field at zero.
const (
	DefaultAuthor   = "utf8fs"
	DefaultMaxBytes = 64 << 20
	DefaultMaxChars = 1_000_000
)

// Options say how documents are read and saved. The zero value has the defaults.
type Options struct {
	Tracking Tracking `json:"tracking,omitempty"`
	// Author is named in revisions, and in a new document's properties.
	Author string `json:"author,omitempty"`
	// MaxBytes bounds a document's size, and that of all its parts unpacked.
	MaxBytes int64 `json:"maxBytes,omitempty"`
	// MaxChars bounds the characters that one save adds.
	MaxChars int64 `json:"maxChars,omitempty"`
	// Title is a new document's title.
	Title string `json:"-"`
	// Now dates revisions and new documents. It is [time.Now] if nil.
	Now func() time.Time `json:"-"`
}

func (o Options) withDefaults() Options {
	o.Author = cmp.Or(o.Author, DefaultAuthor)
	o.MaxBytes, o.MaxChars = cmp.Or(o.MaxBytes, DefaultMaxBytes), cmp.Or(o.MaxChars, DefaultMaxChars)
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// date is to the minute, as Word's are, so that saves of one text seldom differ.
func (o Options) date() time.Time { return o.Now().UTC().Truncate(time.Minute) }
