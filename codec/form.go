package codec

import (
	"fmt"
	"strings"
)

// A Form is everything that separates a file's stored bytes from its view.
// Forms are comparable. Encoding must be set.
type Form struct {
	Encoding *Encoding
	BOM      bool
	EOL      EOL

	// Mixed shows the lines that [Encoding.ReadsAsUTF8] accepts as UTF-8, and the
	// others in Encoding. It has no effect on Unicode encodings and ISO-2022-JP.
	Mixed bool

	// Syntax, if set, makes a declaration that names Encoding read utf-8 in the view.
	Syntax Syntax

	// Subset, if set, keeps new text to what the file's strict reader knows. It has no effect on the view.
	Subset *Subset
}

const byteOrderMark = "\uFEFF"

// ParseForm parses an encoding's name followed by any of bom, mixed and a line
// ending, with commas between: "cp936,crlf", "utf8bom", "utf-16le,bom,lf". The
// names utf-16 and utf-32 mean little-endian with a BOM.
func ParseForm(spec string) (Form, error) {
	var f Form
	parts := strings.Split(spec, ",")
	name := strings.TrimSpace(parts[0])
	key := squash(name)
	f.BOM = key == "utf16" || key == "utf32"
	for _, suffix := range []string{"bom", "sig"} {
		if base, ok := strings.CutSuffix(key, suffix); ok && base != "" {
			name, f.BOM = base, true
		}
	}
	var err error
	if f.Encoding, err = Lookup(name); err != nil {
		return Form{}, err
	}
	for _, part := range parts[1:] {
		switch option := strings.ToLower(strings.TrimSpace(part)); option {
		case "bom":
			f.BOM = true
		case "mixed":
			f.Mixed = true
		default:
			if f.EOL, err = ParseEOL(option); err != nil {
				return Form{}, fmt.Errorf("unknown option %q in %q (use lf, crlf, cr, keep, bom or mixed)", part, spec)
			}
		}
	}
	if f.BOM && len(f.bom()) == 0 {
		return Form{}, fmt.Errorf("%s has no BOM", f.Encoding)
	}
	return f, nil
}

// String returns the form as [ParseForm] reads it. Syntax and Subset are left out.
func (f Form) String() string {
	s := f.Encoding.name
	if f.BOM {
		s += ",bom"
	}
	if f.EOL != Keep {
		s += "," + f.EOL.String()
	}
	if f.Mixed {
		s += ",mixed"
	}
	return s
}

// WithoutSubset returns the form without its limit on new text, as files are read in it.
func (f Form) WithoutSubset() Form {
	f.Subset = nil
	return f
}

// Plain reports whether a file in this form needs no conversion.
func (f Form) Plain() bool { return f.Encoding == UTF8 && !f.BOM && f.EOL <= LF }

// bom returns the stored bytes of the form's BOM, if it has one.
func (f Form) bom() []byte {
	if !f.BOM {
		return nil
	}
	c, size := f.Encoding.scheme().encodeRune('\uFEFF')
	return appendCode(nil, c, size)
}

// body returns the form of the bytes after the BOM, with declarations as stored.
func (f Form) body() Form {
	f.BOM, f.Syntax = false, NoSyntax
	return f
}

func (f Form) mixed() bool { return f.Mixed && !f.Encoding.IsUnicode() && !f.Encoding.ReadOnly() }
