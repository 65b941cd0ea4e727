package records

import (
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/utf8fs/utf8fs/codec"
)

// Event is the kind of a log entry.
type Event string

// The kinds of log entries.
const (
	Refused    Event = "refused"
	Notice     Event = "notice"
	Folded     Event = "folded"
	Normalized Event = "normalized"
)

// Reason says why an entry was written. Every [codec.Reason] is one too.
type Reason string

// Reasons for refusals.
const (
	Undecided   Reason = "undecided"
	Conflict    Reason = "changed-behind"
	RefusedTemp Reason = "refused-temp"
	TooLarge    Reason = "too-large"
	StoreFailed Reason = "store-failed"
	BadName     Reason = "unmappable-name"
	GitApply    Reason = "git-apply"
	GitIndex    Reason = "git-index"
	GitLate     Reason = "git-unannounced"
	ViewCommit  Reason = "view-in-repository"
	Sandboxed   Reason = "sandbox"
)

// Reasons for notices.
const (
	PinIgnored   Reason = "pin-ignored"
	DamagedState Reason = "damaged-state"
	BadRule      Reason = "bad-rule"
	Repaired     Reason = "repaired"
	NoUndo       Reason = "no-undo"
	Undone       Reason = "undone"
	Archive      Reason = "archive"
	Unreadable   Reason = "unreadable"
	Server       Reason = "server"
)

// Candidate is one possible reading of an undecided file.
type Candidate struct {
	Encoding string `json:"encoding"`
	Sample   string `json:"sample"`
}

// Entry is one line of the log.
type Entry struct {
	Format int       `json:"format"`
	Time   time.Time `json:"time"`
	Event  Event     `json:"event"`
	Reason Reason    `json:"reason,omitempty"`
	Source string    `json:"source"`
	// Path is relative to Source. Stored is set where the view shows other names.
	Path       string      `json:"path"`
	Stored     string      `json:"stored,omitempty"`
	Encoding   string      `json:"encoding,omitempty"`
	Line       int         `json:"line,omitempty"`
	Column     int         `json:"column,omitempty"`
	Char       string      `json:"char,omitempty"`
	Program    string      `json:"program,omitempty"`
	Message    string      `json:"message,omitempty"`
	Hint       string      `json:"hint,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
	// Kept names the file that holds the text which was not stored.
	Kept string `json:"kept,omitempty"`
}

// CharName spells a character as the log does.
func CharName(r rune) string { return fmt.Sprintf("U+%04X", r) }

func (e *Entry) concerns(path string) bool {
	return Within(filepath.Join(e.Source, e.Path), path) || e.Stored != "" && Within(filepath.Join(e.Source, e.Stored), path)
}

// Place returns "path:line:column", as far as they are known.
func (e *Entry) Place() string {
	if e.Line == 0 {
		return e.Path
	}
	return fmt.Sprintf("%s:%d:%d", e.Path, e.Line, e.Column)
}

// RefusalError is an error that carries its own log entry.
type RefusalError struct {
	Entry
	Err error
}

func (r *RefusalError) Error() string { return r.Message }

func (r *RefusalError) Unwrap() error { return r.Err }

// Refuse returns a refusal that unwraps to err.
func Refuse(err error, reason Reason, message, hint string) *RefusalError {
	return &RefusalError{Entry{Event: Refused, Reason: reason, Message: message, Hint: hint}, err}
}

// IsTextError reports whether err is about the text, as opposed to the disk.
func IsTextError(err error) bool {
	_, ok := errors.AsType[*codec.Error](err)
	return ok
}
