package survey

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/records"
)

// shownPerConcern is how many files of one kind a report lists, unless it lists all.
const shownPerConcern = 10

// A concern is one reason why a file needs attention.
type concern struct {
	title   string
	applies func(*Row) bool
	// cure returns the next step; file is a word for the shell.
	cure func(row *Row, file string) string
}

var concerns = []concern{
	{
		"Undecided: new non-ASCII text is refused until the encoding is pinned",
		func(r *Row) bool { return r.Decided == detect.Undecided },
		func(r *Row, file string) string {
			if len(r.Candidates) == 0 {
				return "utf8fs pin " + file + " ENCODING"
			}
			return "if the first reads right: utf8fs pin " + file + " " + r.Candidates[0]
		},
	},
	{
		"Damaged: some bytes do not decode; they show as escapes and are saved unchanged",
		func(r *Row) bool { return r.Damaged && r.Second == "" },
		func(r *Row, file string) string {
			if r.packed() {
				return "if the encoding is wrong: utf8fs pin " + file + " ENCODING"
			}
			return "mend the line in a mount, or if the encoding is wrong: utf8fs pin " + file + " ENCODING"
		},
	},
	{
		"Mixed: some lines are UTF-8; both kinds are shown and kept",
		func(r *Row) bool { return r.Mixed && r.Second == "" },
		func(r *Row, file string) string {
			if r.packed() {
				return "nothing needs doing: an archive is only read"
			}
			return "to store all lines alike: utf8fs convert --to " + r.Encoding + " " + file
		},
	},
	{
		"Two encodings: some lines are in another, and show wrongly; saves keep their bytes",
		func(r *Row) bool { return r.Second != "" },
		func(r *Row, file string) string {
			if r.packed() {
				return "to read those lines, copy the file out of a mount with utf8fs raw, and run utf8fs decode on the copy"
			}
			return "to read those lines: utf8fs decode " + file + "; if they show rightly: utf8fs pin " + file + " " + r.Encoding
		},
	},
	{
		"May be text: nothing shows it, so they pass unchanged",
		func(r *Row) bool { return r.Decided == detect.Doubtful },
		func(r *Row, file string) string {
			choice := "ENCODING"
			if len(r.Candidates) > 0 {
				choice = r.Candidates[0]
			}
			if r.file.Archive != nil { // pinning it as binary would hold for all its files
				return "if it is text: utf8fs pin " + file + " " + choice
			}
			return "if it is text: utf8fs pin " + file + " " + choice + "; if not: utf8fs pin " + file + " binary"
		},
	},
	{
		"Unlike their neighbours",
		func(r *Row) bool { return r.Unlike != "" },
		func(r *Row, file string) string { return "if that reads wrong: utf8fs pin " + file + " " + r.Unlike },
	},
}

// Report writes the forms of the named files, a summary of the folders, and the
// files that need attention. With all, it leaves no file out.
func Report(w io.Writer, rows []*Row, all bool) {
	table, listed := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), 0
	for _, row := range rows {
		if all || row.file.Named() {
			fmt.Fprintf(table, "%s\t%s\t%s\n", row.form(), row.evidence(), ui.Printable(row.file.Shown()))
			listed++
		}
	}
	_ = table.Flush() // the caller checks w
	summarized := len(rows) == 0 || slices.ContainsFunc(rows, func(r *Row) bool { return !r.file.Named() })
	if summarized && listed > 0 {
		fmt.Fprintln(w)
	}
	if summarized {
		summarize(w, rows)
	}
	quiet := true
	for _, c := range concerns {
		if found := slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return !c.applies(r) }); len(found) > 0 {
			c.write(w, found, all)
			quiet = false
		}
	}
	if quiet && summarized {
		fmt.Fprintln(w, "\nNo file needs attention.")
	}
}

func (row *Row) packed() bool { return row.file.Archive != nil || row.file.Tree().Root == nil }

// kind is the file's line in the summary.
func (row *Row) kind() string {
	if row.Decided == detect.Undecided {
		return string(detect.Undecided)
	}
	return row.Encoding
}

func (row *Row) form() string {
	switch {
	case row.Encoding == binary:
		return binary
	case row.BOM:
		return row.kind() + ",bom," + row.EOL
	}
	return row.kind() + "," + row.EOL
}

func (row *Row) evidence() string {
	if row.Decided == detect.Undecided {
		return strings.Join(row.Candidates, " or ")
	}
	if row.Decided == detect.Doubtful {
		return "in doubt"
	}
	if row.Encoding == binary && row.Decided == detect.ByStatistics || row.Decided == detect.ByUTF8 {
		return "by content"
	}
	return "by " + strings.NewReplacer("saved", "last save", "flag", "--encoding").Replace(string(row.Decided))
}

func summarize(w io.Writer, rows []*Row) {
	groups := map[string][]*Row{}
	for _, row := range rows {
		groups[row.kind()] = append(groups[row.kind()], row)
	}
	fmt.Fprintln(w, ui.Bold.Paint(ui.Count(len(rows), "file")))
	for _, kind := range byCount(groups, func(group []*Row) int { return len(group) }) {
		line := fmt.Sprintf("%8d  %-14s", len(groups[kind]), kind)
		if kind != binary {
			line += " " + traits(groups[kind])
		}
		fmt.Fprintln(w, strings.TrimRight(line, " "))
	}
	nameOptions(w, groups[binary])
}

// nameOptions counts the binary files that an option makes readable.
func nameOptions(w io.Writer, rows []*Row) {
	var documents, archives int
	for _, row := range rows {
		if row.Document {
			documents++
		}
		if row.Archive && !row.file.Tree().Siblings.Archives {
			archives++
		}
	}
	if documents+archives > 0 {
		fmt.Fprintln(w)
	}
	if documents > 0 {
		fmt.Fprintf(w, "%s: with --documents, mount and run show each as Markdown.\n", ui.Count(documents, "Word document"))
	}
	if archives > 0 {
		fmt.Fprintf(w, "%s: with --archives, scan, mount and run look into each.\n", ui.Count(archives, "archive"))
	}
}

// traits counts the line endings and BOMs of a group.
func traits(group []*Row) string {
	endings, boms := map[string]int{}, 0
	for _, row := range group {
		endings[row.EOL]++
		if row.BOM {
			boms++
		}
	}
	var parts []string
	for _, eol := range byCount(endings, func(n int) int { return n }) {
		parts = append(parts, fmt.Sprintf("%d %s", endings[eol], eol))
	}
	if boms > 0 {
		parts = append(parts, fmt.Sprintf("%d with a BOM", boms))
	}
	return strings.Join(parts, ", ")
}

// byCount returns the keys, the most frequent first.
func byCount[V any](groups map[string]V, count func(V) int) []string {
	return slices.SortedFunc(maps.Keys(groups), func(a, b string) int {
		return cmp.Or(count(groups[b])-count(groups[a]), strings.Compare(a, b))
	})
}

func (c *concern) write(w io.Writer, rows []*Row, all bool) {
	fmt.Fprintf(w, "\n%s\n", ui.Bold.Paint(fmt.Sprintf("%s (%s)", c.title, ui.Count(len(rows), "file"))))
	for i, row := range rows {
		if i == shownPerConcern && !all {
			fmt.Fprintf(w, "  and %d more, which --all lists\n", len(rows)-i)
			return
		}
		place := row.file.Shown()
		if row.Line > 0 {
			place = fmt.Sprintf("%s:%d", place, row.Line)
		}
		fmt.Fprintln(w, " ", ui.Printable(place))
		for _, s := range row.Samples {
			fmt.Fprintf(w, "    %-14s %s\n", s.Encoding, ui.Printable(s.Sample))
		}
		// Outside a mount, a file in an archive's folder has no path to pin.
		fmt.Fprintln(w, "   ", c.cure(row, records.ShellWord(cmp.Or(row.file.Archive, row.file).Arg())))
	}
}
