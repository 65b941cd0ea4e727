package torture

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/fusefs/view/viewtest"
)

// lineSize is the size of a line in the view. It divides a page, so that reads
// and caches never cut a line, while the stored size of the same lines does.
const lineSize = 64

// line carries its edition in a single byte, which no race can tear.
func line(edition, number int) string {
	return fmt.Sprintf("// %c %07d 读取配置文件，检查每一个参数范围 .\n", 'a'+edition, number)
}

const editionAt = len("// ")

// editions are the contents that one file takes in turn, on both sides of the mount.
type editions struct {
	views, stored []string
	longest       string
}

// newEditions makes one edition for each count of lines.
func newEditions(form string, counts ...int) *editions {
	e := &editions{}
	for edition, count := range counts {
		var text strings.Builder
		for number := range count {
			text.WriteString(line(edition, number))
		}
		e.views, e.stored = append(e.views, text.String()), append(e.stored, mounttest.Encode(form, text.String()))
		if text.Len() > len(e.longest) {
			e.longest = text.String()
		}
	}
	return e
}

func (e *editions) view(turn int) string  { return e.views[turn%len(e.views)] }
func (e *editions) bytes(turn int) string { return e.stored[turn%len(e.stored)] }

// whole accepts exactly the views.
func (e *editions) whole(got string) error {
	if slices.Contains(e.views, got) {
		return nil
	}
	return errors.Join(fmt.Errorf("no whole edition: %s", sketch(got)), e.lines(got))
}

// lines accepts what any file system may show during a rewrite in place: each
// line in its place, from any edition.
func (e *editions) lines(got string) error {
	if len(got)%lineSize != 0 || len(got) > len(e.longest) {
		return fmt.Errorf("a size that no edition has: %s", sketch(got))
	}
	for at := 0; at < len(got); at += lineSize {
		has, want := got[at:at+lineSize], e.longest[at:at+lineSize]
		if has[:editionAt] != want[:editionAt] || has[editionAt+1:] != want[editionAt+1:] {
			return fmt.Errorf("a wrong line: %.20q at %d of %d bytes", has, at, len(got))
		}
	}
	return nil
}

// sketch describes content that may be long.
func sketch(data string) string {
	return fmt.Sprintf("%d bytes, from %q to %q", len(data), data[:min(len(data), 16)], data[max(0, len(data)-lineSize):])
}

// readAndCheck takes turns between the ways of reading.
func readAndCheck(path string, turn int, check func(string) error) error {
	return readAndCheckBy(program, path, turn, check)
}

func readAndCheckBy(p viewtest.Program, path string, turn int, check func(string) error) error {
	read, way := p.Read, "to the end"
	if turn%2 == 1 {
		read, way = p.ReadSized, "by size"
	}
	got, err := read(path)
	if err == nil {
		err = check(got)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", way, err)
	}
	return nil
}

// storedWhole checks that a file in the source holds one edition.
func (e *editions) storedWhole(path string) error {
	got, err := readFile(path)
	if err == nil && !slices.Contains(e.stored, got) {
		err = fmt.Errorf("no edition is stored so: %s", sketch(got))
	}
	return err
}
