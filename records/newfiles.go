package records

import (
	"bytes"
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
	if extensionOf(name) == "" || path.Base(name)[0] == '.' || syntax == codec.XML || typeOf(name).is(utf8ByConvention) {
		return false
	}
	for dir := path.Dir(name); dir != "." && !f.isRoot(dir); dir = path.Dir(dir) {
		if Foreign(path.Base(dir)) {
			return false
		}
	}
	return true
}

// MayConvert reports whether [Forms.ForNew] could give a new file at name any
// form but plain UTF-8. It reads no neighbours.
func (f *Forms) MayConvert(name string) bool {
	if InRepository(name) {
		return false
	}
	form, syntax := f.prescribed(name, nil)
	if form.Encoding == codec.Binary {
		return false
	}
	return form != codec.Form{} || typeOf(name).is(mayDeclare) || !f.options.NewUTF8 && f.followsNeighbours(name, syntax)
}

// ForNew returns the form of a new file whose text begins with head. Text
// written with a BOM or a CR keeps them, so that it reads back.
func (f *Forms) ForNew(name string, head []byte) codec.Form {
	if InRepository(name) {
		return AsWritten
	}
	form, syntax := f.prescribed(name, head)
	if form.Encoding == codec.Binary {
		return AsWritten
	}
	if f.followsNeighbours(name, syntax) && !f.options.NewUTF8 && (form.Encoding == nil || form.EOL == codec.Keep) {
		c := f.customAround(name)
		if form.Encoding == nil {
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
	return f.dress(form, syntax)
}

// ForEdit returns the form in which a change to an existing file is stored. It
// differs from the record's for an ASCII file, which may gain other text.
func (f *Forms) ForEdit(name string, r *Record, head []byte) codec.Form {
	form := r.Form
	if !r.ASCII() {
		return form
	}
	wanted, syntax := f.prescribed(name, head)
	enc := wanted.Encoding
	if enc == codec.Binary {
		return AsWritten
	}
	if enc == nil && f.followsNeighbours(name, syntax) {
		if enc = f.customAround(name).encoding; enc == nil {
			enc = f.options.Encoding
		}
	}
	// The bytes that are there must stay as they are, which rules out UTF-16.
	if form.Encoding = enc; enc == nil || enc.Unit() > 1 || enc.ReadOnly() {
		form.Encoding = codec.UTF8
	}
	return f.dress(form, syntax)
}

// prescribed returns what a pin, the rules and then a declaration ask for.
func (f *Forms) prescribed(name string, head []byte) (form codec.Form, syntax codec.Syntax) {
	head = head[:min(len(head), codec.HeadSize)]
	m, _ := f.recall(name, ID{}) // a broken ledger fails the save when it is remembered
	rules := f.rulesFor(name, m.folderPin)
	if typeOf(name).is(mayDeclare) {
		syntax = codec.SyntaxOf(name, head)
	}
	declared, _ := codec.Declared(syntax, head)
	switch {
	case m.pin != nil:
		form.Encoding = m.pin
	case len(rules.forms) > 0:
		form = rules.forms[0]
	case declared != nil && declared.Unit() == 1:
		form.Encoding = declared
	}
	form.EOL = rules.eol
	return form, syntax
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
