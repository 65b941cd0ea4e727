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
	// XattrUsual is the legacy encoding on which the files in and around a folder agree.
	XattrUsual = XattrPrefix + "usual"
	// XattrStatus, on any folder, is the mount's [Status] as JSON.
	XattrStatus = XattrPrefix + "status"
	// XattrProcess and XattrProgram, on any folder and followed by a process's id or a
	// command line, give as JSON the [Answer] that it gets.
	XattrProcess = XattrPrefix + "process."
	XattrProgram = XattrPrefix + "program."
	// XattrParent is XattrProcess for the parent of whoever asks, whose ids may be a sandbox's.
	XattrParent = XattrPrefix + "parent"
	// XattrSync, on any folder, is empty. Reading it returns once the mount shows
	// every change made so far to the source, the pins and the rules.
	XattrSync = XattrPrefix + "sync"
	// XattrCommand, on any folder and followed by a request, is empty. Reading it has the
	// server run a command for a process that cannot reach the source or the state folder.
	XattrCommand = XattrPrefix + "command."
)

// Options are a mount's settings.
type Options struct {
	source.Config
	ReadOnly bool `json:"readOnly,omitempty"`
	// Fold stores a look-alike for a character that the file's encoding lacks.
	Fold       bool `json:"fold,omitempty"`
	AllowOther bool `json:"allowOther,omitempty"`
	// RawFor and ViewFor name programs that get the stored bytes or the view, whatever the table says.
	RawFor  []string `json:"rawFor,omitempty"`
	ViewFor []string `json:"viewFor,omitempty"`
	// Documents say how Word documents are read and saved.
	Documents docx.Options `json:"documents,omitzero"`
}

// Status describes a live mount. Its paths are real ones, in [records.Text]'s spelling.
type Status struct {
	Source  string  `json:"source"`
	PID     int     `json:"pid"`
	Options Options `json:"options"`
}

// Answer says which bytes a program gets.
type Answer struct {
	Program string `json:"program"`
	// Gets is "stored" or "view".
	Gets string `json:"gets"`
	Why  string `json:"why"`
}

func (a *Answer) String() string {
	if a.Gets == "stored" {
		return a.Program + " gets the stored bytes: " + a.Why
	}
	return a.Program + " gets the view: " + a.Why
}
