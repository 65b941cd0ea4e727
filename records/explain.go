package records

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/normalize"
)

// Explain turns the error of a save into a refusal with a way out. path is
// the file's name in the log, and arg is how a command would name it.
// candidates are the readings of the file if it is undecided.
func Explain(err error, path, arg string, form codec.Form, candidates []Candidate) *RefusalError {
	r, ok := errors.AsType[*RefusalError](err)
	if ok {
		r = &RefusalError{r.Entry, r.Err}
	} else {
		r = Refuse(err, StoreFailed, err.Error(), "")
	}
	r.Path = path
	if form.Encoding != nil {
		r.Encoding = form.Encoding.Name()
	}
	if bad, ok := errors.AsType[*codec.Error](err); ok {
		r.Reason, r.Line, r.Column = Reason(bad.Reason), bad.Line, bad.Column
		r.explainText(bad, ShellWord(arg), candidates)
	}
	return r
}

func (r *RefusalError) explainText(bad *codec.Error, arg string, candidates []Candidate) {
	convert := "utf8fs convert --to utf-8 " + arg
	char := fmt.Sprintf("%s (%s)", strconv.QuoteToGraphic(string(bad.Char)), CharName(bad.Char))
	switch {
	case bad.Reason == codec.NotUTF8:
		r.Message = "the text is not UTF-8"
		r.Hint = "write UTF-8, or write stored bytes with: utf8fs raw -- COMMAND"
		return
	case bad.Reason == codec.ReadOnlyEncoding:
		r.Message = r.Encoding + " files can only be read"
		r.Hint = "run: " + convert
	case bad.Reason == codec.Unfaithful:
		r.Message = "beside the damaged bytes there, the text would read back as other text"
		r.Hint = "remove the damaged bytes (U+10FE00 to U+10FEFF) too, or keep what stood after them"
	case bad.Reason == codec.OutsideLabel:
		r.Message = fmt.Sprintf("the file is declared as %s, and strict readers of that would not read %s back", bad.Subset, char)
		r.Hint = "leave it out, or run: " + convert
		if bad.Wider != "" {
			r.Hint = fmt.Sprintf("leave it out, declare %s in the file or in .gitattributes, or run: %s", bad.Wider, convert)
		}
	case len(candidates) > 0:
		r.Reason, r.Candidates = Undecided, candidates
		r.Message = "the file's encoding is undecided, so " + char + " cannot be stored"
		r.Hint = fmt.Sprintf("choose among the candidates, for example: utf8fs pin %s %s", arg, candidates[0].Encoding)
	default:
		r.Message = fmt.Sprintf("%s has no %s", r.Encoding, char)
		r.Hint = "leave it out, or run: " + convert
		if twin, ok := normalize.LookAlike(bad.Char, bad.Encoding.Has); ok && twin != "" {
			r.Hint = fmt.Sprintf("write %s instead, mount with --fold, or run: %s", strconv.QuoteToGraphic(twin), convert)
		} else if ok {
			r.Hint = "leave it out, mount with --fold, or run: " + convert
		} else if plain, ok := normalize.ForEmoji(bad.Char, bad.Encoding.Has); ok {
			r.Hint = fmt.Sprintf("write %s instead, leave it out, or run: %s", strconv.QuoteToGraphic(plain), convert)
		}
	}
	if bad.Char != 0 {
		r.Char = CharName(bad.Char)
	}
}

// Candidates returns the readings of an undecided file with the given bytes.
func (r *Record) Candidates(stored []byte) []Candidate {
	list := make([]Candidate, len(r.candidates))
	for i, enc := range r.candidates {
		list[i] = Candidate{enc.Name(), detect.Sample(stored, enc)}
	}
	return list
}

// ShellWord quotes a path for a command that the user may paste. Bytes that a
// terminal would not show as themselves are spelled out.
func ShellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if !strings.ContainsFunc(path, func(r rune) bool { return r == '\uFFFD' || !strconv.IsGraphic(r) }) {
		return shellescape.Quote(path)
	}
	word := []byte("$'")
	for _, b := range []byte(path) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = fmt.Appendf(word, `\%03o`, b)
		} else {
			word = append(word, b)
		}
	}
	return string(word) + "'"
}
