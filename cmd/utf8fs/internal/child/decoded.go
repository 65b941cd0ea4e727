package child

import (
	"bytes"
	"io"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/stream"
)

// Decoded returns a filter that writes a program's text to out as UTF-8. From the
// first piece that is binary on, it passes everything unchanged: an archive holds text too.
func Decoded(out io.Writer, o stream.Options) io.WriteCloser {
	return &decoded{out, stream.NewWriter(out, o), o}
}

type decoded struct {
	out io.Writer
	// text is nil once the output has turned out to be binary.
	text    *stream.Writer
	options stream.Options
}

func (d *decoded) Write(p []byte) (int, error) {
	if d.text != nil && !d.isBinary(p) {
		return d.text.Write(p)
	}
	if err := d.Close(); err != nil {
		return 0, err
	}
	return d.out.Write(p)
}

// isBinary asks for more than a doubt, since a short line of text gives little evidence.
func (d *decoded) isBinary(p []byte) bool {
	const shortest = 12
	isControl := func(r rune) bool { return r < '\a' || r > '\x0f' && r < '\x1a' || r > '\x1b' && r < ' ' }
	if bytes.ContainsFunc(p, isControl) {
		return detect.Examine(p).Binary()
	}
	return len(p) >= shortest && p[len(p)-1] != '\n' && !utf8.Valid(p) && detect.Classify(p, d.options.Prefer) == detect.NotText
}

func (d *decoded) Close() (err error) {
	if d.text != nil {
		err, d.text = d.text.Close(), nil
	}
	return err
}
