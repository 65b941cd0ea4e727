// Package kinds is the table of the archive formats that utf8fs reads.
package kinds

import (
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/zip"
)

// All has every kind.
var All = archive.Kinds{
	&zip.Kind,
}
