// Package kinds is the table of the archive formats that utf8fs reads.
package kinds

import (
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/compressed"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/lzh"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/rar"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/sevenzip"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/tar"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/zip"
)

// All has every kind. A tar starts with a name, which could be any other kind's signature, so it comes first.
var All = archive.Kinds{
	&tar.Kind, &zip.Kind, &sevenzip.Kind, &rar.Kind, &lzh.Kind,
	&compressed.Gzip, &compressed.Bzip2, &compressed.XZ, &compressed.Zstd, &compressed.Compress, &compressed.LZMA,
}
