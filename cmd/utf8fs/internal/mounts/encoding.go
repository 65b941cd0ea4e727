package mounts

import (
	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

// EncodingOf returns the encoding of a file in a mount, which may be [codec.Binary].
// It is nil if the file is undecided, or is not there.
func EncodingOf(path string) *codec.Encoding {
	name, err := attribute(path, control.XattrEncoding)
	if err != nil {
		return nil
	}
	enc, _ := records.ParsePin(name)
	return enc
}
