package records

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
)

// AsWritten is the form of bytes that pass through unchanged.
var AsWritten = codec.Form{Encoding: codec.UTF8}

// Foreign reports whether a folder of this name holds tools' files,
// dependencies or build output rather than the project's own text.
func Foreign(name string) bool {
	return strings.HasPrefix(name, ".") || Dependency(name)
}

// Dependency reports whether a folder of this name holds dependencies or build output.
func Dependency(name string) bool {
	switch name {
	case "node_modules", "bower_components", "vendor", "third_party", "external", "deps", "site-packages", "__pycache__", "target", "dist":
		return true
	}
	return false
}

// followsNeighbours reports whether neighbours and the options' encoding may choose for a file.
func (f *Forms) followsNeighbours(name string, syntax codec.Syntax) bool {
	if extensionOf(name) == "" || path.Base(name)[0] == '.' || syntax&codec.XML != 0 && syntax&codec.HTML == 0 || typeOf(name).is(utf8ByConvention) {
		return false
	}
	for dir := path.Dir(name); dir != "." && !f.isRoot(dir); dir = path.Dir(dir) {
		if Foreign(path.Base(dir)) {
			return false
		}
	}
	return true
}

// heedsDeclarations reports whether a new or ASCII file takes the encoding that it declares.
// Any file can have a modeline, but that does not count for a format that is always UTF-8, or in a dependency.
func (f *Forms) heedsDeclarations(name string) bool {
	return typeOf(name).is(mayDeclare) || codec.SyntaxOf(name, nil) != codec.Modelines || f.followsNeighbours(name, codec.NoSyntax)
}

// MayConvert reports whether [Forms.ForNew] could give a new file at name any
// form but plain UTF-8. It reads no neighbours.
func (f *Forms) MayConvert(name string) bool {
	if InRepository(name) {
		return false
	}
	form := f.prescribed(name, nil, nil)
	if form.Encoding == codec.Binary {
		return false
	}
	return form.Encoding != nil || form.EOL != codec.Keep || f.heedsDeclarations(name)
}

// ForNew returns the form of a new file whose text begins with head. Text
// written with a BOM or a CR keeps them, so that it reads back.
func (f *Forms) ForNew(name string, head []byte) codec.Form {
	if InRepository(name) {
		return AsWritten
	}
	form := f.prescribed(name, nil, head)
	if form.Encoding == codec.Binary {
		return AsWritten
	}
	if f.followsNeighbours(name, form.Syntax) && !f.options.NewUTF8 && (!form.ruled || form.EOL == codec.Keep) {
		c := f.conventionAround(name)
		if form.Encoding == nil || form.Encoding == c.encoding && !form.ruled { // a declaration says nothing of a BOM
			form.Encoding, form.BOM = c.encoding, c.bom
		}
		if form.Encoding == nil {
			form.Encoding = f.options.Encoding
		}
		if form.EOL == codec.Keep && c.crlf {
			form.EOL = codec.CRLF
		}
	}
	if form.Encoding == nil || form.Encoding.ReadOnly() {
		form.Encoding = codec.UTF8
	}
	if bytes.HasPrefix(head, []byte("#!")) {
		// The kernel takes nothing before "#!" and no CR after the interpreter.
		if form.EOL, form.BOM = codec.LF, false; form.Encoding.IsUnicode() {
			form.Encoding = codec.UTF8
		}
	}
	if form.EOL == codec.Keep {
		form.EOL = codec.LF
	}
	return f.dressPrescribed(form)
}

// ForEdit returns the form in which a change to an existing file is stored. It
// differs from the record's for an ASCII file, which may gain other text, and in its
// Subset. text is the new text or its start, or nil to go by what the file declares now.
func (f *Forms) ForEdit(name string, r *Record, text []byte) codec.Form {
	if !r.ASCII() && (r.Form.Encoding.IsUnicode() || r.Undecided()) {
		return r.Form
	}
	form := f.prescribed(name, r, text)
	if !r.ASCII() {
		limited := r.Form
		limited.Subset = codec.Narrowest(limited.Encoding, form.subsets[:]...)
		return limited
	}
	if form.Encoding == codec.Binary {
		return AsWritten
	}
	if form.Encoding == nil && f.followsNeighbours(name, form.Syntax) {
		form.Encoding = cmp.Or(f.conventionAround(name).encoding, f.options.Encoding)
	}
	// The bytes that are there must stay as they are, which rules out UTF-16.
	if enc := form.Encoding; enc == nil || enc.Unit() > 1 || enc.ReadOnly() {
		form.Encoding, form.BOM = codec.UTF8, false
	}
	form.EOL, form.BOM = r.Form.EOL, form.BOM && !bytes.HasPrefix(text, []byte("#!"))
	return f.dressPrescribed(form)
}

// A prescription is what a pin, the rules and then a declaration ask for. Its Encoding may be nil.
type prescription struct {
	codec.Form
	// ruled says that a pin or a rule gave the encoding.
	ruled bool
	// subsets are those of git and of the declaration. Their readers are strict, whatever gave the encoding.
	subsets [2]*codec.Subset
}

// prescribed returns the prescription for text at a path. r is the file that it replaces, or nil.
func (f *Forms) prescribed(name string, r *Record, text []byte) (p prescription) {
	m, _ := f.recall(name, ID{}) // a broken ledger fails the save when it is remembered
	rules := f.rulesFor(name, m.folderPin)
	p.Syntax = codec.SyntaxOf(name, text)
	declared := codec.Declared(p.Syntax, text)
	switch {
	case r == nil:
	case text == nil:
		p.Syntax, declared = r.seen.syntax, r.seen.declared
	case !r.ASCII() && declared.Encoding == codec.UTF8 && !f.options.KeepDeclarations:
		declared = r.seen.declared // that is how the view shows it
	}
	switch {
	case m.pin != nil:
		p.Encoding, p.ruled = m.pin, true
	case len(rules.forms) > 0:
		p.Encoding, p.BOM, p.ruled = rules.forms[0].Encoding, rules.forms[0].BOM, true
	case declared.Encoding != nil && declared.Encoding.Unit() == 1 && f.heedsDeclarations(name):
		p.Encoding = declared.Encoding
	}
	p.EOL, p.subsets = rules.eol, [...]*codec.Subset{rules.git.Subset, declared.Subset}
	return p
}

func (f *Forms) dressPrescribed(p prescription) codec.Form {
	p.Subset = codec.Narrowest(p.Encoding, p.subsets[:]...)
	return f.dress(p.Form, p.Syntax)
}

// dress applies the options that change how any form is shown.
func (f *Forms) dress(form codec.Form, syntax codec.Syntax) codec.Form {
	if f.options.KeepEOL {
		form.EOL = codec.Keep
	}
	if form.Syntax = syntax; f.options.KeepDeclarations || form.Encoding == codec.UTF8 || form.Encoding == codec.ASCII {
		form.Syntax = codec.NoSyntax
	}
	return form
}
