// Package names shows file names that are stored in a legacy encoding as UTF-8.
//
// A stored name is any string of bytes. Its view name is valid UTF-8, is usable as one
// element of a path, and differs from every other view name in its folder. The package
// does no I/O.
package names

import (
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
)

// MaxLength is the longest view name in bytes: what FUSE carries on every Linux kernel.
// It is above the usual 255 because names grow when they are decoded.
const MaxLength = 1024

// maxExtension is the longest ending that counts as an extension.
const maxExtension = 32

// Legacy reports whether a stored name is not valid UTF-8.
func Legacy(stored string) bool { return !utf8.ValidString(stored) }

// Decode returns the text of a name that lies among names stored in enc. A name that is
// really UTF-8 stays as it is; one that is valid UTF-8 only by accident, such as GBK 状态,
// is decoded like the rest. Bytes that do not decode become escapes. With no usable
// encoding, what is UTF-8 in the name stays readable.
func Decode(stored string, enc *codec.Encoding) string {
	if enc == nil || enc == codec.ASCII || enc.Unit() > 1 {
		enc = codec.UTF8
	}
	if isASCII(stored) || !Legacy(stored) && (enc == codec.UTF8 || enc.ReadsAsUTF8([]byte(stored))) {
		return stored
	}
	return string(enc.Decode([]byte(stored)))
}

// Safe returns name, which is UTF-8, as one element of a path. Underscores stand for "/",
// NUL, the empty name and the dots of "." and "..". A name over [MaxLength] is shortened.
func Safe(name string) string {
	switch name {
	case "", ".":
		return "_"
	case "..":
		return "__"
	}
	if strings.ContainsAny(name, "/\x00") {
		name = strings.NewReplacer("/", "_", "\x00", "_").Replace(name)
	}
	if len(name) > MaxLength {
		return tagged(name, name)
	}
	return name
}

// Distinct returns a variant of name that is not taken, such as "notes~3f2a90c1.txt". The
// tag is derived from identity, so an entry gets the same name every time.
func Distinct(name, identity string, taken func(string) bool) string {
	for attempt := 0; ; attempt++ {
		variant := tagged(name, fmt.Sprint(identity, "/", attempt))
		if !taken(variant) {
			return variant
		}
	}
}

// tagged puts a hash of seed before name's extension, and cuts the stem so that all fits MaxLength.
func tagged(name, seed string) string {
	ext := path.Ext(name)
	if ext == name || len(ext) > maxExtension {
		ext = ""
	}
	stem := strings.TrimSuffix(name, ext)
	sum := sha256.Sum256([]byte(seed))
	tail := fmt.Sprintf("~%x%s", sum[:4], ext)
	if room := MaxLength - len(tail); len(stem) > room {
		stem = strings.ToValidUTF8(stem[:room], "")
	}
	return stem + tail
}

func isASCII(name string) bool {
	for i := range len(name) {
		if name[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
