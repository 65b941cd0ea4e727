// Package gitstore reads two of git's file formats: the index, and loose objects.
// See gitformat-index(5) and gitformat-loose(5).
package gitstore

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"crypto/sha1"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"strings"
)

// Index holds the name of each path's object, in hexadecimal.
type Index map[string]string

var errIndex = errors.New("not a git index")

// ParseIndex reads an index of version 2, 3 or 4. Of a split index it gives the entries that name a path.
func ParseIndex(data []byte) (Index, error) {
	const header, beforeName = 12, 40
	if len(data) < header+sha1.Size || string(data[:4]) != "DIRC" {
		return nil, errIndex
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	size, index, name := hashSize(data), Index{}, ""
	rest := data[header:]
	for range count {
		start := beforeName + size + 2
		if len(rest) < start+2 {
			return nil, errIndex
		}
		const extended = 0x40
		if rest[start-2]&extended != 0 {
			start += 2
		}
		object, kept := hex.EncodeToString(rest[beforeName:beforeName+size]), ""
		if version == 4 {
			dropped, length := offsetNumber(rest[start:])
			if dropped < 0 || dropped > len(name) {
				return nil, errIndex
			}
			kept, start = name[:len(name)-dropped], start+length
		}
		length := bytes.IndexByte(rest[start:], 0)
		end := start + length + 1
		if version < 4 {
			end = (end + 7) &^ 7
		}
		if length < 0 || end > len(rest) {
			return nil, errIndex
		}
		name, rest = kept+string(rest[start:start+length]), rest[end:]
		index[name] = object
	}
	return index, nil
}

// hashSize tells SHA-1 from SHA-256 by the checksum at the end. With index.skipHash that is all zeros.
func hashSize(data []byte) int {
	const sha256Size = 32
	body, sum := data[:len(data)-sha1.Size], [sha1.Size]byte(data[len(data)-sha1.Size:])
	if sum == [sha1.Size]byte{} || sum == sha1.Sum(body) {
		return sha1.Size
	}
	return sha256Size
}

// offsetNumber reads git's variable-length integer. It gives -1 for a bad one.
func offsetNumber(data []byte) (n, length int) {
	for i, b := range data[:min(len(data), 4)] {
		if n = n<<7 | int(b&0x7f); b < 0x80 {
			return n, i + 1
		}
		n++
	}
	return -1, 0
}

// maxBlob is how much of a blob is read.
const maxBlob = 64 << 20

// ReadBlob returns the start of a loose object's content, and false if it is not a blob.
func ReadBlob(object io.Reader) ([]byte, bool) {
	packed, err := zlib.NewReader(object)
	if err != nil {
		return nil, false
	}
	r := bufio.NewReader(io.LimitReader(packed, maxBlob))
	if header, _ := r.ReadSlice(0); !strings.HasPrefix(string(header), "blob ") {
		return nil, false
	}
	content, _ := io.ReadAll(r) // an object that is cut short is judged as far as it goes
	return content, true
}
