package gitview

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"sync"
	"unicode/utf8"

	"github.com/segmentio/asm/ascii"
	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/fusefs/source"
	"github.com/utf8fs/utf8fs/records"
)

// forms says how a mount would show bytes that are, or once were, at a path of one work tree.
// It asks the mount about the present file, and decides by itself only where that is not enough.
type forms struct {
	top     string
	place   func() *workspace.Place
	options func() control.Options
	tree    func() (*workspace.Tree, error)
	// present and usual hold the mount's answers for files and for folders.
	present, usual map[string]*codec.Encoding
}

func newForms(w *workspace.Workspace, top string) *forms {
	f := &forms{top: top, present: map[string]*codec.Encoding{}, usual: map[string]*codec.Encoding{}}
	f.place = sync.OnceValue(func() *workspace.Place { return new(w.Locate(top)) })
	f.options = sync.OnceValue(func() control.Options {
		o, _ := w.Options(f.place()) // the defaults will do for reading
		return o
	})
	f.tree = sync.OnceValues(func() (*workspace.Tree, error) { return w.Tree(f.place()) })
	return f
}

// inSource returns the path by which the tree knows a file of the work tree.
func (f *forms) inSource(name string) string { return path.Join(f.place().Path(), name) }

// expected returns the encoding of the file at a path or, if it is gone or ASCII, that of the files around. It may be nil.
func (f *forms) expected(name string) *codec.Encoding {
	enc, asked := f.present[name]
	if !asked {
		if enc = mounts.EncodingOf(filepath.Join(f.top, name)); enc == nil || enc == codec.ASCII {
			enc = f.usualIn(path.Dir(name))
		}
		f.present[name] = enc
	}
	return enc
}

func (f *forms) usualIn(dir string) *codec.Encoding {
	enc, asked := f.usual[dir]
	if asked {
		return enc
	}
	if _, err := os.Lstat(filepath.Join(f.top, dir)); err != nil && dir != path.Dir(dir) {
		enc = f.usualIn(path.Dir(dir))
	} else {
		enc = mounts.Usual(filepath.Join(f.top, dir))
	}
	f.usual[dir] = enc
	return enc
}

func declares(name string, text []byte) bool {
	return codec.Declared(codec.SyntaxOf(name, text), text).Encoding != nil
}

// obvious returns the form of some lines of a file, if they leave no need to look at the rest.
// Each line then decodes by itself.
func (f *forms) obvious(name string, lines []byte) (codec.Form, bool) {
	endings := codec.CountEndings(codec.ASCII, lines)
	form := codec.Form{Encoding: codec.ASCII, EOL: endings.EOL()}
	hasState := bytes.Contains(lines, []byte("\x1b$")) || bytes.HasPrefix(lines, []byte("\uFEFF"))
	if endings.CR > 0 || hasState || bytes.IndexByte(lines, 0) >= 0 || declares(name, lines) {
		return form, false
	}
	if form.EOL == codec.CRLF && f.options().KeepEOL {
		form.EOL = codec.Keep
	}
	if ascii.Valid(lines) {
		return form, form.EOL != codec.CRLF || f.expected(name) != codec.Binary
	}
	form.Encoding = f.expected(name)
	if utf8.Valid(lines) && (form.Encoding == nil || form.Encoding == codec.UTF8) {
		form.Encoding = codec.UTF8
		usual := f.usualIn(path.Dir(name))
		return form, usual == nil || usual.ReadsAsUTF8(firstBeyondASCII(lines))
	}
	return form, isLegacy(form.Encoding) && plainlyIn(form.Encoding, lines)
}

func isLegacy(enc *codec.Encoding) bool {
	return enc != nil && enc != codec.Binary && enc != codec.ASCII && !enc.IsUnicode() && !enc.ReadOnly()
}

func firstBeyondASCII(text []byte) []byte {
	for line := range bytes.Lines(text) {
		if !ascii.Valid(line) {
			return line
		}
	}
	return nil
}

func plainlyIn(enc *codec.Encoding, text []byte) bool {
	for line := range bytes.Lines(text) {
		if !ascii.Valid(line) && utf8.Valid(line) && enc.ReadsAsUTF8(line) {
			return false
		}
	}
	return !utf8.Valid(text) && workspace.FirstEscape(enc.Decode(text)) < 0 && detect.ReadsWell(firstBeyondASCII(text), enc)
}

// of returns the form of a whole file, and false if it is not text.
func (f *forms) of(name string, stored []byte) (codec.Form, bool, error) {
	if form, ok := f.obvious(name, stored); ok {
		return form, true, nil
	}
	evidence := detect.Examine(stored)
	if !evidence.MayBeText() {
		return codec.Form{}, false, nil
	}
	enc := f.expected(name)
	fits := enc != nil && enc != codec.Binary && !evidence.Binary() && !evidence.Contradicts(enc) && evidence.Plausible(enc)
	if fits && (enc.IsUnicode() || !evidence.ValidUTF8()) && !declares(name, stored) {
		return f.dress(evidence.Form(enc)), true, nil
	}
	r, err := f.record(name, stored)
	if err != nil {
		return codec.Form{}, false, err
	}
	return r.Form, !r.Binary(), nil
}

func (f *forms) dress(form codec.Form) codec.Form {
	if f.options().KeepEOL {
		form.EOL = codec.Keep
	}
	return form
}

// view returns the text of a file, or the bytes of one that has none.
func (f *forms) view(name string, stored []byte) ([]byte, error) {
	form, isText, err := f.of(name, stored)
	if !isText || form.Plain() {
		return stored, err
	}
	return form.Decode(stored), nil
}

func (f *forms) isDocument(name string) bool {
	return source.HasDocumentName(name) && f.options().Siblings.Documents
}

// document returns the Markdown of a Word document, if the mount shows that.
func (f *forms) document(name string, stored []byte) ([]byte, bool) {
	if !f.isDocument(name) {
		return nil, false
	}
	d, err := docx.Open(stored, f.options().Documents)
	if err != nil {
		return nil, false
	}
	return d.Markdown(), true
}

// namesakesAsked bounds the files that are compared with a blob.
const namesakesAsked = 16

// record decides on content that is or was at a path.
func (f *forms) record(name string, stored []byte) (*records.Record, error) {
	r, _, err := f.recordAmong([]string{name}, stored)
	return r, err
}

// recordAmong is record for one of several paths. present is the text file that is there now, if it has other bytes.
func (f *forms) recordAmong(names []string, stored []byte) (r *records.Record, present *side, err error) {
	tree, err := f.tree()
	if err != nil {
		return nil, nil, err
	}
	// The file that shares most with the blob is taken for its present version.
	likeliest, best := names[0], -1
	for _, name := range names[:min(len(names), namesakesAsked)] {
		r, now, err := tree.Load(f.inSource(name))
		if err != nil || r.Binary() {
			continue
		}
		if bytes.Equal(now, stored) {
			return r, nil, nil
		}
		if shared := sharedLines(now, stored); shared > best {
			likeliest, present, best = name, &side{stored: now, form: r.Form, isText: true}, shared
		}
	}
	// Records are cached by ID, and no file is on device 0.
	version := records.Version{ID: records.ID{Ino: xxh3.Hash(stored)}, Size: int64(len(stored))}
	r, err = tree.Forms.Lookup(f.inSource(likeliest), version, bytes.NewReader(stored))
	if err != nil || present == nil || r.Binary() || r.Form.BOM || r.Form.Encoding == present.form.Encoding {
		return r, present, err
	}
	enc, evidence := present.form.Encoding, r.Evidence()
	continues := best > 0 || r.Undecided() && evidence.Fits(enc)
	if continues && enc != codec.ASCII && !evidence.Contradicts(enc) {
		form := f.dress(evidence.Form(enc))
		form.Syntax = present.form.Syntax
		r, err = records.InForm(version, bytes.NewReader(stored), form)
	}
	return r, present, err
}

// sharedLines counts the lines beyond ASCII that a and b have in common.
func sharedLines(a, b []byte) (n int) {
	lines := map[uint64]bool{}
	for line := range bytes.Lines(a) {
		if !ascii.Valid(line) {
			lines[xxh3.Hash(bytes.TrimRight(line, "\r\n"))] = true
		}
	}
	for line := range bytes.Lines(b) {
		if lines[xxh3.Hash(bytes.TrimRight(line, "\r\n"))] {
			n++
		}
	}
	return n
}
