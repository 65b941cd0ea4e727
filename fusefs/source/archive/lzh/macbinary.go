package lzh

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/source/archive"
)

// takeDataFork narrows an entry to its content, if MacLHA has wrapped that in MacBinary:
// a header, the data fork and the resource fork, padded to the header's size.
func takeDataFork(e *archive.Entry, name string) {
	const headerSize, nameField, forkSizes = 128, 2, 0x53
	head := make([]byte, headerSize)
	r, err := e.Stream.Open(archive.Restart{})
	if err == nil {
		_, err = io.ReadFull(r, head)
	}
	if err != nil || head[0] != 0 || head[1] == 0 || head[1] > 63 || !strings.HasSuffix(name, string(head[nameField:][:head[1]])) {
		return
	}
	data, resources := int64(binary.BigEndian.Uint32(head[forkSizes:])), int64(binary.BigEndian.Uint32(head[forkSizes+4:]))
	if padding := e.Size - headerSize - data - resources; padding < 0 || padding >= 2*headerSize {
		return
	}
	if e.Offset, e.Size = headerSize, data; data == 0 {
		e.Size = resources
	}
}
