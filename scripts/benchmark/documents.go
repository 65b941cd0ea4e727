//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/klauspost/compress/zip"
)

const (
	documentCount        = 200
	documentSaveTarget   = 300 * time.Millisecond
	documentMemoryTarget = 100 // MiB

	// Every generated document has this word once.
	oldWord, newWord = "Vendor", "Seller"
)

func (b *bench) documentRows() []row {
	rows := b.documentSearchRows()
	for _, paragraphs := range []int{1_000, 14_500} {
		in := &input{b: b, label: fmt.Sprint(paragraphs, " paragraphs"), name: fmt.Sprint("document-", paragraphs)}
		path := in.path("report.docx")
		in.fill = func() error {
			_, err := writeDocument(rand.New(rand.NewPCG(6, 6)), path, paragraphs)
			return err
		}
		rows = append(rows,
			in.row("docx read", func() ([]line, error) { return b.readDocument(path, paragraphs <= 1_000) }),
			in.row("one word by docx edit", func() ([]line, error) { return b.editDocument(path) }),
			in.row("one word by sed -i in the mount", func() ([]line, error) { return b.saveDocument(path) }))
	}
	return rows
}

// documentSearchRows compare siblings with real text files that lie beside the same documents.
func (b *bench) documentSearchRows() []row {
	in := &input{b: b, label: fmt.Sprint(documentCount, " documents"), name: fmt.Sprint("documents-", documentCount)}
	in.fill = func() error {
		random := rand.New(rand.NewPCG(7, 7))
		for i := range documentCount {
			name := fmt.Sprintf("folder%d/report%d.docx", i/filesPerFolder, i)
			text, err := writeDocument(random, in.path("documents", name), 20+random.IntN(400))
			if err := errors.Join(err, writeText(in.path("texts", name+".md"), text)); err != nil {
				return err
			}
		}
		return b.do(in.path(), "cp", "-r", "documents/.", "texts")
	}
	search, found := []string{"rg", "-n", oldWord, "."}, counts(".docx.md:", documentCount)
	mounts := func() (documents, texts mount) {
		texts = b.utf8fs(in.path("texts"))
		texts.name = "the same as text files"
		return b.utf8fs(in.path("documents"), "--documents"), texts
	}
	return []row{
		in.row("first rg", func() ([]line, error) {
			documents, texts := mounts()
			return b.race(b.fresh(documents, noTarget, found, search...), b.fresh(texts, noTarget, found, search...))
		}),
		in.row("second rg", func() ([]line, error) {
			documents, texts := mounts()
			if err := b.mount(documents, texts); err != nil {
				return nil, err
			}
			return b.race(
				&entrant{name: documents.name, warm: true, run: b.command(documents.dir, search...), check: found},
				&entrant{name: texts.name, target: noSlower, warm: true, run: b.command(texts.dir, search...), check: found})
		}),
	}
}

// readDocument can leave pandoc out, which needs longer for a large document than all the other rows together.
func (b *bench) readDocument(path string, withPandoc bool) ([]line, error) {
	read := []string{"utf8fs", "docx", "read", path}
	entrants := []*entrant{{name: "utf8fs", run: b.command("", read...), check: counts(oldWord, 1)}}
	if pandoc := b.command("", "pandoc", "-t", "gfm", "--wrap=none", path); withPandoc {
		entrants = append(entrants, &entrant{name: "pandoc", target: target{ratio: 0.1}, run: pandoc, check: counts(oldWord, 1)})
	}
	lines, err := b.race(entrants...)
	if err != nil {
		return nil, err
	}
	// A child of this process would count this process's memory as its own.
	output, err := b.output("", shell(`command time -f %M "$@" 2>&1 >/dev/null`, read...)...)
	if err != nil {
		return nil, err
	}
	kib, err := strconv.Atoi(string(bytes.TrimSpace(output)))
	return append(lines, memory(kib>>10, documentMemoryTarget)), err
}

// changesWord times an edit of a new copy of the document, in the scratch folder's "ours".
func (b *bench) changesWord(path string, prepare func() error, run func() ([]byte, error)) ([]line, error) {
	source := filepath.Join(b.scratch, "ours")
	return b.within(documentSaveTarget, &entrant{
		name: "utf8fs", run: run,
		prepare: func() error {
			return errors.Join(b.do("", shell(`mkdir -p "$2"; cp "$1" "$2"`, path, source)...), prepare())
		},
		check: func([]byte) error {
			xml, err := b.output(source, "unzip", "-p", filepath.Base(path), "word/document.xml")
			return errors.Join(err, counts(oldWord, 0)(xml), counts(newWord, 1)(xml))
		},
	})
}

func (b *bench) editDocument(path string) ([]line, error) {
	name := filepath.Join("ours", filepath.Base(path))
	return b.changesWord(path,
		func() error {
			return b.do(b.scratch, shell(`utf8fs docx read "$1" | sed "s/$2/$3/" >edited`, name, oldWord, newWord)...)
		},
		b.command(b.scratch, shell(`exec utf8fs docx edit "$1" <edited`, name)...))
}

// saveDocument reads the sibling first, as whoever edits it has.
func (b *bench) saveDocument(path string) ([]line, error) {
	view, sibling := b.utf8fs(filepath.Join(b.scratch, "ours"), "--documents"), filepath.Base(path)+".md"
	return b.changesWord(path,
		func() error { return errors.Join(b.mount(view), b.do(view.dir, "grep", oldWord, sibling)) },
		b.command(view.dir, "sed", "-i", "s/"+oldWord+"/"+newWord+"/", sibling))
}

// writeDocument writes paragraphs that are cut into runs, some of them bold, as Word leaves
// them. It returns their text.
func writeDocument(random *rand.Rand, path string, paragraphs int) (string, error) {
	words := strings.Fields(`the party shall deliver goods within thirty days of each order and notice under this agreement
		unless otherwise stated in writing 合同 双方 应当 按照 约定 履行 义务`)
	var body, text strings.Builder
	for p := range paragraphs {
		fmt.Fprintf(&body, `<w:p w:rsidR="%08X"><w:pPr><w:spacing w:after="120"/><w:jc w:val="both"/></w:pPr>`, random.Uint32())
		for r := range 1 + random.IntN(5) {
			run := pick(r > 0, " ", "") + pick(r == 0 && p == paragraphs/2, oldWord, words[random.IntN(len(words))])
			for range random.IntN(12) {
				run += " " + words[random.IntN(len(words))]
			}
			fmt.Fprintf(&body, `<w:r><w:rPr><w:rFonts w:ascii="Arial" w:hAnsi="Arial"/>%s<w:sz w:val="22"/></w:rPr><w:t xml:space="preserve">%s</w:t></w:r>`,
				pick(r == 2, "<w:b/>", ""), run)
			text.WriteString(run)
		}
		body.WriteString("</w:p>")
		text.WriteString("\n\n")
	}
	const schemas = "http://schemas.openxmlformats.org/"
	parts := [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`},
		{"_rels/.rels", `<Relationships xmlns="` + schemas + `package/2006/relationships">` +
			`<Relationship Id="rId1" Type="` + schemas + `officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>`},
		{"word/document.xml", `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main"><w:body>` + body.String() + `<w:sectPr/></w:body></w:document>`},
	}
	return text.String(), writeZip(path, func(w *zip.Writer) error {
		for _, part := range parts {
			entry, err := w.Create(part[0])
			if err == nil {
				_, err = io.WriteString(entry, `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>`+part[1])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
