package opc

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"strings"
	"unsafe"

	"github.com/klauspost/compress/flate"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
)

// File is the name and the content of a part for [New].
type File struct {
	Name, Content string
}

// New returns a package that has never been stored.
func New(limit int64, files ...File) *Package {
	p := &Package{byKey: map[string]*Part{}, limit: limit}
	for _, f := range files {
		p.add(&Part{Name: f.Name, content: f.Content, size: int64(len(f.Content)), changed: true})
	}
	return p
}

// Pack returns the package as a zip. Entries keep their order and times, and unchanged ones their packed bytes.
func (p *Package) Pack() ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	var k packer
	for _, part := range p.parts {
		if err := k.pack(archive, part); err != nil {
			return nil, refusal.Damaged("%.80s: %v", part.Name, err)
		}
	}
	_ = archive.SetComment(p.comment) // it was read from a zip, so it fits
	if err := archive.Close(); err != nil {
		return nil, refusal.Damaged("%v", err)
	}
	if int64(out.Len()) > p.limit {
		return nil, refusal.Oversized("the result", p.limit)
	}
	return out.Bytes(), nil
}

type packer struct {
	deflater *flate.Writer
}

func (k *packer) pack(archive *zip.Writer, part *Part) (err error) {
	const version, firstOf1980, hasDescriptor = 20, 1<<5 | 1, 1 << 3
	header := zip.FileHeader{Name: part.Name, CreatorVersion: version, ReaderVersion: version, ModifiedDate: firstOf1980} //nolint:staticcheck // CreateRaw reads only this date
	if part.entry != nil {
		header = part.entry.FileHeader
	}
	// The sizes are known, and LibreOffice rejects a stored entry that has a descriptor.
	header.Flags &^= hasDescriptor
	header.Extra = withoutZip64(header.Extra)
	var packed io.Reader
	switch {
	case strings.HasSuffix(header.Name, "/"): // archive/zip takes no bytes for a folder, not even deflate's end mark
		header.Method, header.CompressedSize64, header.UncompressedSize64, packed = zip.Store, 0, 0, strings.NewReader("")
	case part.changed:
		packed, err = k.deflate(&header, part.content)
	default:
		packed, err = part.entry.OpenRaw()
	}
	if err != nil {
		return err
	}
	w, err := archive.CreateRaw(&header)
	if err == nil {
		_, err = io.Copy(w, packed)
	}
	return err
}

func (k *packer) deflate(header *zip.FileHeader, content string) (_ io.Reader, err error) {
	const level = 4 // the size is near zlib's default, at several times its speed
	var packed bytes.Buffer
	if k.deflater == nil {
		if k.deflater, err = flate.NewWriter(nil, level); err != nil {
			return nil, err
		}
	}
	k.deflater.Reset(&packed)
	data := unsafe.Slice(unsafe.StringData(content), len(content)) // it is only read
	if _, err = k.deflater.Write(data); err == nil {
		err = k.deflater.Close()
	}
	header.Method, header.ReaderVersion, header.CRC32 = zip.Deflate, max(header.ReaderVersion, 20), crc32.ChecksumIEEE(data)
	header.CompressedSize64, header.UncompressedSize64 = uint64(packed.Len()), uint64(len(data))
	return &packed, err
}

// withoutZip64 drops the extra field that has an entry's old sizes and offset.
func withoutZip64(extra []byte) (kept []byte) {
	const zip64, headerSize = 1, 4
	for len(extra) >= headerSize {
		size := min(headerSize+int(binary.LittleEndian.Uint16(extra[2:])), len(extra))
		if binary.LittleEndian.Uint16(extra) != zip64 {
			kept = append(kept, extra[:size]...)
		}
		extra = extra[size:]
	}
	return kept
}
