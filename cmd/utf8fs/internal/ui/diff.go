package ui

import (
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

// Diff returns a unified diff for standard output. Anywhere but on a terminal
// it is exact, so that patch can apply it.
func Diff(path string, old, changed []byte) string {
	path = Printable(path)
	diff := udiff.Unified("a/"+path, "b/"+path, string(old), string(changed))
	if !IsTerminal(os.Stdout) {
		return diff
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
	return out.String()
}
