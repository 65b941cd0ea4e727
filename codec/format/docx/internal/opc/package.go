// Package opc reads and changes the zip package of an Office document.
//
// A [Part] is an entry of the zip. Parts are found through relationships, never
// by a fixed name, and are parsed when first asked for. A [Package] never changes:
// an [Edit] gathers patches and gives a new one, which shares all other parts, so
// that [Package.Pack] can copy their packed bytes.
package opc

import (
	"archive/zip"
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"net/url"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/klauspost/compress/flate"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Package is an open zip. It does not change, and is safe for concurrent use.
type Package struct {
	parts   []*Part // in the zip's order
	byKey   map[string]*Part
	comment string
	// limit bounds the packed size, and that of all parts unpacked.
	limit int64
}

// Part is one entry of the zip.
type Part struct {
	// Name is the path in the package, with no slash in front.
	Name string

	entry *zip.File // nil for a part that was added
	// content is what the part holds, if it looks like XML.
	content string
	size    int64
	damage  error
	changed bool

	parseOnce sync.Once
	parsed    atomic.Bool
	tree      *xmltree.Tree
	charset   charset
	parseErr  error
}

// Open unpacks a zip, which must stay as it is afterwards. Its errors are of type [*refusal.Error].
func Open(stored []byte, limit int64) (*Package, error) {
	if int64(len(stored)) > limit {
		return nil, refusal.Oversized("the document", limit)
	}
	if err := refuseOLE(stored); err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(bytes.NewReader(stored), int64(len(stored)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, refusal.Damaged("it is not a sound zip file")
	}
	p := &Package{byKey: map[string]*Part{}, comment: archive.Comment, limit: limit}
	u := unpacker{room: limit}
	packedRoom := uint64(len(stored))
	for _, entry := range archive.File {
		if entry.CompressedSize64 > packedRoom {
			return nil, refusal.Damaged("the zip's entries overlap or are cut short")
		}
		packedRoom -= entry.CompressedSize64
		part := &Part{Name: strings.TrimLeft(strings.ReplaceAll(entry.Name, `\`, "/"), "/"), entry: entry}
		if part.damage = u.unpack(part); u.room < 0 {
			return nil, refusal.Oversized("the document, unpacked,", limit)
		}
		if p.Part(part.Name) != nil && !strings.HasSuffix(part.Name, "/") {
			return nil, refusal.Damaged("the zip has two entries named %.80q", part.Name)
		}
		p.add(part)
	}
	if err := p.checkElements(); err != nil {
		return nil, err
	}
	return p, nil
}

// checkElements bounds the memory for trees: XML of nothing but "<a/>" takes fifty
// times its size. Word's elements have more than twenty bytes on average.
func (p *Package) checkElements() error {
	const bytesEach, alwaysAllowed, shortest = 16, 4 << 20, len("<a/>")
	most, size, elements := max(p.limit/bytesEach, alwaysAllowed), 0, 0
	for _, part := range p.parts {
		size += len(part.content)
	}
	if int64(size/shortest) <= most {
		return nil
	}
	for _, part := range p.parts {
		elements += strings.Count(part.content, "<") - strings.Count(part.content, "</")
	}
	if int64(elements) > most {
		return refusal.Newf(refusal.TooLarge, 0, "the document has more than %d XML elements", most).WithHint("raise --max-docx-bytes")
	}
	return nil
}

func (p *Package) add(part *Part) {
	p.parts, p.byKey[key(part.Name)] = append(p.parts, part), part
}

// refuseOLE recognises the container of .doc files, which also wraps an encrypted .docx.
func refuseOLE(stored []byte) error {
	const entrySize, encryptedStream = 128, "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00\x00\x00"
	if !bytes.HasPrefix(stored, []byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1")) {
		return nil
	}
	for at := 0; at < len(stored); at += entrySize {
		if bytes.HasPrefix(stored[at:], []byte(encryptedStream)) {
			return refusal.Newf(refusal.Encrypted, 0, "the document is encrypted").
				WithHint("open it in Word, and save it without a password")
		}
	}
	return refusal.Newf(refusal.LegacyDoc, 0, "the file is in the old binary format of Word (.doc)").
		WithHint("convert it to .docx, for example with: soffice --headless --convert-to docx FILE")
}

// An unpacker counts the bytes that entries really hold, whatever their headers say.
type unpacker struct {
	room     int64
	inflater io.ReadCloser
}

func (u *unpacker) unpack(part *Part) error {
	const startsXML = "< \t\r\n\x00\xEF\xFE\xFF" // in any encoding, with a BOM or without
	content, err := u.open(part.entry)
	if err != nil {
		return err
	}
	content = io.LimitReader(content, max(u.room, u.room+1))
	var data bytes.Buffer
	_, err = io.CopyN(&data, content, 1)
	if err == nil && strings.IndexByte(startsXML, data.Bytes()[0]) >= 0 && !isMedia(part.Name) {
		const bestRatio = 1032 // of deflate
		data.Grow(int(min(part.entry.UncompressedSize64, part.entry.CompressedSize64*bestRatio, uint64(u.room))) + bytes.MinRead)
		_, err = data.ReadFrom(content)
		part.content = unsafe.String(unsafe.SliceData(data.Bytes()), data.Len()) // data is not used again
		if err == nil && crc32.ChecksumIEEE(data.Bytes()) != part.entry.CRC32 {
			err = zip.ErrChecksum
		}
	} else if err == nil {
		part.size, err = io.Copy(io.Discard, content)
	}
	part.size += int64(data.Len())
	u.room -= part.size
	return err
}

// isMedia spares the memory for pictures that start as XML may, as JPEG does.
func isMedia(name string) bool { return path.Base(path.Dir(name)) == "media" }

func (u *unpacker) open(entry *zip.File) (io.Reader, error) {
	const encrypted = 1
	packed, err := entry.OpenRaw()
	switch {
	case err != nil:
		return nil, err
	case entry.Flags&encrypted != 0:
		return nil, errors.New("it is encrypted")
	case entry.Method == zip.Store:
		return packed, nil
	case entry.Method != zip.Deflate:
		return nil, zip.ErrAlgorithm
	case u.inflater == nil:
		u.inflater = flate.NewReader(packed)
		return u.inflater, nil
	}
	return u.inflater, u.inflater.(flate.Resetter).Reset(packed, nil)
}

// key is equal for names that mean the same part.
func key(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(name)
}

// Part returns the part of a name, or nil.
func (p *Package) Part(name string) *Part { return p.byKey[key(name)] }

// Root returns the part's outermost element. A nil part has none.
func (p *Part) Root() (xmltree.Node, error) {
	if p == nil {
		return xmltree.Node{}, nil
	}
	p.parseOnce.Do(func() {
		err := p.damage
		if err == nil {
			err = p.parse()
		}
		p.parsed.Store(true)
		if errors.Is(err, xmltree.ErrTooDeep) {
			p.parseErr = refusal.Newf(refusal.TooLarge, 0, "%.80s: %v", p.Name, xmltree.ErrTooDeep).
				WithHint("take the nested tables or boxes apart in a word processor")
		} else if err != nil {
			p.parseErr = refusal.Damaged("%.80s: %v", p.Name, err)
		}
	})
	return p.tree.Root(), p.parseErr
}

func (p *Part) parse() (err error) {
	if p.charset, err = charsetOf(p.content); err != nil {
		return err
	}
	text, err := p.charset.decode(p.content)
	if err == nil {
		p.tree, err = xmltree.Parse(text)
	}
	return err
}
