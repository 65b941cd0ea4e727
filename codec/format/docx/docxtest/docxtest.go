// Package docxtest builds Word documents for tests. It shares no code with
// package docx, so that a fault there cannot hide in a test's input.
//
// [Text] is enough for a test of the mount or of a command. A [Document] takes
// the XML of each part, which [P], [R] and [Table] help to write.
package docxtest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"io"
	"strings"
)

const (
	schemas       = "http://schemas.openxmlformats.org/"
	relationships = schemas + "officeDocument/2006/relationships"
	declaration   = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\r\n"
	namespaces    = ` xmlns:w="` + schemas + `wordprocessingml/2006/main" xmlns:r="` + relationships + `"` +
		` xmlns:m="` + schemas + `officeDocument/2006/math" xmlns:mc="` + schemas + `markup-compatibility/2006"` +
		` xmlns:wp="` + schemas + `drawingml/2006/wordprocessingDrawing" xmlns:a="` + schemas + `drawingml/2006/main"` +
		` xmlns:pic="` + schemas + `drawingml/2006/picture" xmlns:v="urn:schemas-microsoft-com:vml"` +
		` xmlns:wps="http://schemas.microsoft.com/office/word/2010/wordprocessingShape"` +
		` xmlns:w14="http://schemas.microsoft.com/office/word/2010/wordml" mc:Ignorable="w14"`
)

// MainPart is the name of the part that has the body.
const MainPart = "word/document.xml"

// Document has the content of each part's root element, written with the usual
// prefixes. A part whose content is "" is left out, except for the body.
type Document struct {
	Body, Styles, Numbering, Settings string
	Footnotes, Endnotes, Comments     string
	Header, Footer                    string
	// Links are the targets of the relationships "link0", "link1" and so on.
	Links []string
	// Signed adds the relationship that marks a signed package.
	Signed bool
}

// File is an entry of a zip.
type File struct {
	Name, Content string
}

// Text returns a document with one plain paragraph for each text. Its view has each text, and a blank line after it.
func Text(paragraphs ...string) []byte {
	var body strings.Builder
	for _, text := range paragraphs {
		body.WriteString(P(R(text)))
	}
	return Document{Body: body.String()}.Bytes()
}

// Bytes returns the .docx file. Equal documents have equal bytes.
func (d Document) Bytes() []byte { return Zip(d.Files()...) }

// Files returns the document's parts.
func (d Document) Files() []File {
	relate := func(id, kind, target, more string) string {
		return `<Relationship Id="` + id + `" Type="` + kind + `" Target="` + html.EscapeString(target) + `"` + more + `/>`
	}
	override := func(name, kind string) string {
		return `<Override PartName="/` + name + `" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.` + kind + `+xml"/>`
	}
	files := []File{
		{MainPart, declaration + "<w:document" + namespaces + "><w:body>" + d.Body + "<w:sectPr/></w:body></w:document>"},
		{"word/media/dot.gif", "GIF89a\x01\x00\x01\x00\x00\x00\x00,\x00\x00\x00\x00\x01\x00\x01\x00\x00\x02\x02D\x01\x00;"},
	}
	types, related := override(MainPart, "document.main"), relate("dot", relationships+"/image", "media/dot.gif", "")
	for _, part := range []struct{ kind, root, content string }{
		{"styles", "styles", d.Styles}, {"numbering", "numbering", d.Numbering}, {"settings", "settings", d.Settings},
		{"footnotes", "footnotes", d.Footnotes}, {"endnotes", "endnotes", d.Endnotes}, {"comments", "comments", d.Comments},
		{"header", "hdr", d.Header}, {"footer", "ftr", d.Footer},
	} {
		if name := "word/" + part.kind + ".xml"; part.content != "" {
			files = append(files, File{name, declaration + "<w:" + part.root + namespaces + ">" + part.content + "</w:" + part.root + ">"})
			types += override(name, part.kind)
			related += relate(part.kind, relationships+"/"+part.kind, part.kind+".xml", "")
		}
	}
	for i, url := range d.Links {
		related += relate(fmt.Sprint("link", i), relationships+"/hyperlink", url, ` TargetMode="External"`)
	}
	top := relate("main", relationships+"/officeDocument", MainPart, "")
	if d.Signed {
		top += relate("signature", schemas+"package/2006/relationships/digital-signature/origin", "_xmlsignatures/origin.sigs", "")
		files = append(files, File{Name: "_xmlsignatures/origin.sigs"})
	}
	const list = declaration + `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	return append([]File{
		{"[Content_Types].xml", declaration + `<Types xmlns="` + schemas + `package/2006/content-types"><Default Extension="gif" ContentType="image/gif"/>` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` + types + "</Types>"},
		{"_rels/.rels", list + top + "</Relationships>"},
		{"word/_rels/document.xml.rels", list + related + "</Relationships>"},
	}, files...)
}

// Zip packs files in their order.
func Zip(files ...File) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, f := range files {
		w, err := archive.Create(f.Name)
		if err == nil {
			_, err = io.WriteString(w, f.Content)
		}
		if err != nil {
			panic(err)
		}
	}
	if err := archive.Close(); err != nil {
		panic(err)
	}
	return out.Bytes()
}

// Unzip returns the entries of a zip in their order.
func Unzip(stored []byte) (files []File, err error) {
	archive, err := zip.NewReader(bytes.NewReader(stored), int64(len(stored)))
	if err != nil {
		return nil, err
	}
	for _, entry := range archive.File {
		r, err := entry.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return nil, err
		}
		files = append(files, File{entry.Name, string(content)})
	}
	return files, nil
}

// Legacy returns a file that starts as a .doc does.
func Legacy() []byte {
	return append([]byte("\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1"), make([]byte, 1016)...)
}

// Encrypted returns a file with the two marks of an encrypted document: the container of a .doc, and the name of a stream.
func Encrypted() []byte {
	stored := Legacy()
	for _, c := range []byte("EncryptedPackage") {
		stored = append(stored, c, 0)
	}
	return append(stored, make([]byte, 96)...)
}

// Bomb returns a small document that unpacks to more than size bytes.
func Bomb(size int) []byte {
	return Zip(append(Document{Body: P(R("text"))}.Files(), File{"word/media/zeros.bin", string(make([]byte, size))})...)
}
