package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/gogs/chardet"

	"github.com/utf8fs/utf8fs/codec/detect"
)

// A detector names a file's encoding, or returns "" if it will not say.
type detector func(file) (string, error)

// A scanner asks utf8fs.
type scanner struct {
	binary string
	alone  bool
	trees  map[string]map[string]string // answers by folder, then by path
}

func (s *scanner) detect(f file) (answer string, err error) {
	dir, path := filepath.Join(f.root, f.repository), f.path
	if s.alone {
		if dir, err = os.MkdirTemp("", "utf8fs-accuracy-"); err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
		path = filepath.Base(path)
		if err := os.WriteFile(filepath.Join(dir, path), f.data, 0o600); err != nil {
			return "", err
		}
	}
	if s.trees[dir] == nil {
		if err := s.scan(dir); err != nil {
			return "", err
		}
	}
	answer, listed := s.trees[dir][path]
	if !listed {
		return "", errors.New("utf8fs scan does not list it")
	}
	return answer, nil
}

func (s *scanner) scan(dir string) error {
	cmd := exec.Command(s.binary, "scan", "--json", dir)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("utf8fs scan: %w", err)
	}
	answers := map[string]string{}
	for line := range bytes.Lines(output) {
		var entry struct {
			Path, Encoding string
			Decided        detect.Basis
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return fmt.Errorf("utf8fs scan: %w", err)
		}
		if entry.Decided == detect.Undecided || entry.Decided == detect.Doubtful {
			entry.Encoding = string(entry.Decided)
		}
		answers[entry.Path] = entry.Encoding
	}
	if s.trees == nil {
		s.trees = map[string]map[string]string{}
	}
	s.trees[dir] = answers
	return nil
}

func gogsChardet(f file) (string, error) {
	result, err := chardet.NewTextDetector().DetectBest(f.data)
	if errors.Is(err, chardet.NotDetectedError) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return generously(f, result.Charset), nil
}

func uchardet(f file) (string, error) {
	cmd := exec.Command("uchardet")
	cmd.Stdin = bytes.NewReader(f.data)
	output, err := cmd.Output()
	if name := strings.TrimSpace(string(output)); name != "unknown" {
		return generously(f, name), err
	}
	return "", err
}

// relatives lists the encodings that a peer may mean by a name.
var relatives = map[string][]string{
	"gb18030":      {"gbk"},
	"gb-18030":     {"gbk", "gb18030"},
	"big5":         {"big5-hkscs"},
	"iso-8859-1":   {"windows-1252"},
	"iso-8859-9":   {"windows-1254"},
	"iso-8859-8-i": {"iso-8859-8"},
	"iso-8859-11":  {"windows-874"},
	"tis-620":      {"windows-874"},
	"utf-16":       {"utf-16be"},
	"utf-32":       {"utf-32be"},
}

// generously gives a peer the better of its answer and that answer's relatives.
func generously(f file, name string) string {
	for _, relative := range relatives[strings.ToLower(name)] {
		if f.judge(relative) == right {
			return relative
		}
	}
	return name
}
