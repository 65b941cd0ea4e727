package word

import (
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
)

// FieldCode is the first word of a field's instruction, in upper case.
type FieldCode string

// The fields whose result people write.
const (
	HyperlinkField FieldCode = "HYPERLINK"
	FormTextField  FieldCode = "FORMTEXT"
)

// IsComputed reports whether Word replaces the field's result when it updates fields.
func (c FieldCode) IsComputed() bool { return c != "" && c != HyperlinkField && c != FormTextField }

// fieldMark adds a w:fldChar or a w:instrText, as a part of its own field.
func (r *paragraphReader) fieldMark(piece Piece) {
	const deepest, longestCode = 64, 1 << 13
	kind := piece.Node.Attr("w:fldCharType")
	if kind == "begin" && len(r.codes) < deepest {
		r.field, r.codes = &Field{Outer: r.field, First: r.paragraph}, append(r.codes, "")
		if r.field.Outer != nil {
			r.field.Link = r.field.Outer.Link
		}
	}
	r.add(piece)
	f := r.field
	if f == nil {
		return
	}
	f.Marks = append(f.Marks, piece.Node)
	code := &r.codes[len(r.codes)-1]
	switch {
	case kind == "" && len(*code) < longestCode:
		*code += piece.Node.Text()
	case kind == "separate", kind == "end" && f.Code == "":
		var link string
		if f.Code, link = parseField(*code); link != "" {
			f.Link = link
		}
	}
	if kind == "end" {
		f.Last, r.field, r.codes = r.paragraph, f.Outer, r.codes[:len(r.codes)-1]
	}
}

// parseField returns the kind of an instruction, and the target if it is a link.
func parseField(instruction string) (code FieldCode, link string) {
	words := splitInstruction(instruction)
	if len(words) == 0 {
		return "", ""
	}
	if code = FieldCode(strings.ToUpper(words[0])); code != HyperlinkField {
		return code, ""
	}
	var url, anchor string
	for i := 1; i < len(words); i++ {
		switch word := strings.ToLower(words[i]); {
		case word == `\l` && i+1 < len(words):
			i++
			anchor = words[i]
		case word == `\o`, word == `\t`, word == `\*`:
			i++
		case url == "" && (len(word) != 2 || word[0] != '\\'):
			url = words[i]
		}
	}
	return code, joinLink(strings.ReplaceAll(url, `\\`, `\`), anchor)
}

func splitInstruction(instruction string) (words []string) {
	for i, stretch := range strings.Split(instruction, `"`) {
		if quoted := i%2 == 1; quoted {
			words = append(words, stretch)
		} else {
			words = append(words, strings.Fields(stretch)...)
		}
	}
	return words
}

func joinLink(url, anchor string) string {
	if anchor != "" {
		url += "#" + anchor
	}
	return markdown.CleanURL(url)
}
