// Package control holds what the commands and a live mount share: its options,
// and the extended attributes through which it is asked and told things.
package control

import (
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/fusefs/source"
)

// Type is the mount's file system type.
const Type = "fuse.utf8fs"

// Extended attributes that the mount answers itself. They are never listed,
// so copies do not carry them.
const (
	XattrPrefix = "user.utf8fs."
	// XattrEncoding is a file's encoding, "ascii", "binary" or "undecided".
	XattrEncoding = XattrPrefix + "encoding"
	// XattrRefusal is the reason for the last refusal at a file's path.
	XattrRefusal = XattrPrefix + "refusal"
	// XattrStored is the path of a file or folder in the source, relative and with stored names.
	XattrStored = XattrPrefix + "stored"
	// XattrStatus, on the root, is the mount's [Status] as JSON.
	XattrStatus = XattrPrefix + "status"
	// XattrSync, on the root, is empty. Reading it returns once the mount shows
	// every change made so far to the source, the pins and the rules.
	XattrSync = XattrPrefix + "sync"
)

// Options are a mount's settings.
type Options struct {
	source.Config
	ReadOnly bool `json:"readOnly,omitempty"`
	// Fold stores a look-alike for a character that the file's encoding lacks.
	Fold       bool `json:"fold,omitempty"`
	AllowOther bool `json:"allowOther,omitempty"`
	// RawFor names programs, beside git and svn, that get the stored bytes.
	RawFor []string `json:"rawFor,omitempty"`
	// Documents say how Word documents are read and saved.
	Documents docx.Options `json:"documents,omitzero"`
}

// Status describes a live mount. Its paths are real ones, in [records.Text]'s spelling.
type Status struct {
	Source  string  `json:"source"`
	PID     int     `json:"pid"`
	Options Options `json:"options"`
}
