package docx_test

import (
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/utf8fs/utf8fs/codec/format/docx"
	x "github.com/utf8fs/utf8fs/codec/format/docx/docxtest"
)

// Each spelling of a package shows the same text, takes the same edits, and keeps its spelling.
func TestSpellingsOfAPackage(t *testing.T) {
	const added = "# Head\n\n- a [**link**](https://b.example/) and a note[^1]\n\n[^1]: 汉字\n\n| a |\n| --- |\n\n"
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for name, c := range map[string]struct {
		change      func(string) string
		has, hasNot string
	}{
		"another prefix": {otherPrefix, "<ns0:hyperlink", "<w:"},
		"a default namespace": {func(content string) string {
			return strings.NewReplacer("<w:", "<", "</w:", "</", " xmlns:w=", ` xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" xmlns:w=`).Replace(content)
		}, "<p><r>", "xmlns:ns0"},
		"no prefix for relationships": {func(content string) string {
			return regexp.MustCompile(` xmlns:r="[^"]*"`).ReplaceAllString(content, "")
		}, "<w:hyperlink xmlns:r=", "<ns0"},
		"Strict": {strings.NewReplacer(
			"http://schemas.openxmlformats.org/wordprocessingml/2006/main", "http://purl.oclc.org/ooxml/wordprocessingml/main",
			"http://schemas.openxmlformats.org/officeDocument/2006/relationships", "http://purl.oclc.org/ooxml/officeDocument/relationships",
		).Replace, "purl.oclc.org", "wordprocessingml/2006"},
		"a BOM":          {func(content string) string { return "\uFEFF" + content }, "\uFEFF<?xml", "\x00"},
		"indented":       {func(content string) string { return strings.ReplaceAll(content, "><", ">\n  <") }, "<w:body>\n  <", "\x00"},
		"several bodies": {func(content string) string { return strings.Replace(content, "</w:p>", "</w:p></w:body><w:body>", 1) }, "</w:body><w:body>", "\x00"},
		"UTF-16": {func(content string) string {
			encoded, _ := utf16.NewEncoder().String(strings.Replace(content, "UTF-8", "UTF-16", 1)) // it holds any text
			return encoded
		}, "\xFF\xFE<\x00", "<w:"},
	} {
		t.Run(name, func(t *testing.T) {
			stored := rewritten(x.Document{Body: plain("old") + plain("last")}, c.change)
			for _, tracking := range []docx.Tracking{docx.TrackOff, docx.TrackOn} {
				text := "new\n\n" + added + "last\n\n"
				result := save(t, stored, text, tracking)
				if got := viewOf(t, result); got != text {
					t.Error(difference(text, got))
				}
				if main := unzip(t, result)[3].Content; !strings.Contains(main, c.has) || strings.Contains(main, c.hasNot) {
					t.Errorf("the main part is %q", main)
				}
				if name != "UTF-16" {
					checkValid(t, stored, result)
				}
			}
		})
	}
}

func TestTheMainPartIsFoundByItsRelationship(t *testing.T) {
	files := doc(styled("1", "a")).Files()
	for i, f := range files {
		files[i] = x.File{Name: strings.Replace(f.Name, "document.xml", "Main2.xml", 1), Content: strings.ReplaceAll(f.Content, "document.xml", "main2.xml")}
	}
	if got := viewOf(t, save(t, x.Zip(files...), "# b", docx.TrackOff)); got != "# b\n\n" {
		t.Errorf("got %q", got)
	}
}

func TestOtherEntriesKeepTheirOrderAndPackedBytes(t *testing.T) {
	var stored bytes.Buffer
	w := zip.NewWriter(&stored)
	for i, f := range annotated().Files() {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: f.Name, Method: []uint16{zip.Store, zip.Deflate}[i%2]})
		if err == nil {
			_, err = io.WriteString(entry, f.Content)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	result := save(t, stored.Bytes(), edited(t, stored.Bytes(), "Last", "Final"), docx.TrackOff)
	before, err1 := zip.NewReader(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	after, err2 := zip.NewReader(bytes.NewReader(result), int64(len(result)))
	if err := cmp.Or(err1, err2); err != nil || len(before.File) != len(after.File) {
		t.Fatalf("entries were lost or added: %v", err)
	}
	packed := func(f *zip.File, stored []byte) []byte {
		at, _ := f.DataOffset() // a bad offset gives other bytes
		return stored[at:][:f.CompressedSize64]
	}
	for i, f := range after.File {
		const hasDescriptor = 1 << 3 // which LibreOffice rejects on an entry that is not deflated
		same := bytes.Equal(packed(f, result), packed(before.File[i], stored.Bytes()))
		if f.Name != before.File[i].Name || same == (f.Name == x.MainPart) || f.Flags&hasDescriptor != 0 {
			t.Errorf("entry %d is %s, with the flags %x; same bytes: %v", i, f.Name, f.Flags, same)
		}
	}
}
