package ui

import (
	"bytes"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Edit says that a range of an old text became a range of a new one.
type Edit struct {
	OldStart, OldEnd, NewStart, NewEnd int
}

// Diff returns edits, which are in order, as a unified diff for standard output.
// Anywhere but on a terminal it is exact, so that patch can apply it. Comparing
// the texts instead would give up on a file with many changes.
func Diff(path string, old, changed []byte, edits []Edit) (string, error) {
	var byLine []udiff.Edit
	for i := 0; i < len(edits); i++ {
		first := edits[i]
		for i+1 < len(edits) && bytes.IndexByte(old[edits[i].OldEnd:edits[i+1].OldStart], '\n') < 0 {
			i++
		}
		byLine = append(byLine, udiff.Edit{Start: first.OldStart, End: edits[i].OldEnd, New: string(changed[first.NewStart:edits[i].NewEnd])})
	}
	path = Printable(path)
	diff, err := udiff.ToUnified("a/"+path, "b/"+path, string(old), byLine, udiff.DefaultContextLines)
	if !IsTerminal(os.Stdout) {
		return diff, err
	}
	var out strings.Builder
	for line := range strings.Lines(diff) {
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, cell := range cells {
			cells[i] = Printable(cell)
		}
		switch line = strings.Join(cells, "\t"); line[0] {
		case '-':
			line = Red.Paint(line)
		case '+':
			line = Green.Paint(line)
		}
		out.WriteString(line + "\n")
	}
	return out.String(), err
}
