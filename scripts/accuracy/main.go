// Command accuracy measures encoding detection on a list of labelled files.
//
//	go run ./scripts/accuracy [-alone] [-v] [-no-peers] [-utf8fs BINARY] LABELS CHECKOUTS
//
// LABELS is tab-separated, with the columns repository, commit, path and
// encoding under a heading; lines that start with # are skipped. A file lies at
// CHECKOUTS/repository/path. An answer is right when it decodes the file to the
// same text as the label does. The label "binary" marks a file that is not text;
// a peer is right about one if it names no encoding.
//
// It runs "utf8fs scan" on each repository, or with -alone on a copy of each file
// in an empty folder, and gogs/chardet and uchardet on each file.
package main

import (
	"bytes"
	"encoding/csv"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
)

// A file is one labelled file.
type file struct {
	root, repository, path string
	label                  *codec.Encoding
	data                   []byte
}

func (f file) location() string { return filepath.Join(f.root, f.repository, f.path) }

type outcome int

const (
	right outcome = iota
	undecided
	wrong
)

// judge compares an answer, which is empty if there was none, with the label.
func (f file) judge(answer string) outcome {
	switch {
	case f.label == codec.Binary && (answer == "" || answer == codec.Binary.Name() || answer == string(detect.Doubtful)):
		return right
	case f.label == codec.Binary:
		return wrong
	case answer == "" || answer == string(detect.Undecided) || answer == string(detect.Doubtful):
		return undecided
	}
	enc, err := codec.Lookup(answer)
	if err != nil || !bytes.Equal(enc.Decode(f.data), f.label.Decode(f.data)) {
		return wrong
	}
	return right
}

func lookup(name string) (*codec.Encoding, error) {
	if name == codec.Binary.Name() {
		return codec.Binary, nil
	}
	return codec.Lookup(name)
}

// A score counts the files with each outcome.
type score [wrong + 1]int

func (s score) String() string {
	share := 100 * float64(s[right]) / float64(s[right]+s[undecided]+s[wrong])
	return fmt.Sprintf("%d/%d/%d (%.1f%%)", s[right], s[undecided], s[wrong], share)
}

func main() {
	var product scanner
	flag.StringVar(&product.binary, "utf8fs", "utf8fs", "the `binary` to measure")
	flag.BoolVar(&product.alone, "alone", false, "show utf8fs each file without its neighbours")
	verbose := flag.Bool("v", false, "list the files that utf8fs does not get right")
	noPeers := flag.Bool("no-peers", false, "measure utf8fs only")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 2 {
		log.Print("usage: accuracy [flags] LABELS CHECKOUTS")
		flag.PrintDefaults()
		os.Exit(2)
	}
	detectors := []detector{product.detect, gogsChardet, uchardet}
	if *noPeers {
		detectors = detectors[:1]
	}
	files, err := readLabels(flag.Arg(0), flag.Arg(1))
	if err == nil {
		err = measure(files, detectors, *verbose)
	}
	if err != nil {
		log.Fatal("accuracy: ", err)
	}
}

func readLabels(list, root string) ([]file, error) {
	text, err := os.ReadFile(list)
	if err != nil {
		return nil, err
	}
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.Comment, r.FieldsPerRecord, r.LazyQuotes = '\t', '#', 4, true
	rows, err := r.ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", list, err)
	}
	if len(rows) < 2 {
		return nil, errors.New(list + " has no labels")
	}
	var files []file
	for _, row := range rows[1:] {
		f := file{root: root, repository: row[0], path: row[2]}
		if f.label, err = lookup(row[3]); err != nil {
			log.Printf("skipping %s: %v", f.location(), err)
			continue
		}
		if f.data, err = os.ReadFile(f.location()); err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

// measure prints a row for each repository and a column for each detector, the
// first of which is utf8fs.
func measure(files []file, detectors []detector, verbose bool) error {
	scores, total := map[string][]score{}, make([]score, len(detectors))
	for _, f := range files {
		if scores[f.repository] == nil {
			scores[f.repository] = make([]score, len(detectors))
		}
		for i, detect := range detectors {
			answer, err := detect(f)
			if err != nil {
				return fmt.Errorf("%s: %w", f.location(), err)
			}
			o := f.judge(answer)
			scores[f.repository][i][o]++
			total[i][o]++
			if verbose && i == 0 && o != right {
				fmt.Printf("%q: labelled %s, answered %q\n", f.location(), f.label, answer)
			}
		}
	}
	var text bytes.Buffer
	headings := []string{"right/undecided/wrong", "utf8fs", "gogs/chardet", "uchardet"}
	fmt.Fprintln(&text, strings.Join(headings[:1+len(detectors)], "\t"))
	row := func(name string, scores []score) {
		text.WriteString(name)
		for _, s := range scores {
			fmt.Fprintf(&text, "\t%s", s)
		}
		text.WriteByte('\n')
	}
	for _, name := range slices.Sorted(maps.Keys(scores)) {
		row(name, scores[name])
	}
	row("all", total)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	if _, err := text.WriteTo(table); err != nil {
		return err
	}
	return table.Flush()
}
