package gitview

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"
)

func routeHashObject(c *commandLine) error {
	if !c.has("--stdin") || !c.has("--path") {
		return errExact
	}
	return nil
}

// hashObject stores text that is meant for a path in that file's form. Without a path, the mount refuses a view.
func hashObject(s *session) error {
	options, _, _ := s.parse("-t --path")
	words, _ := spell(options, "--path")
	if len(words) == 0 || anyListed(options, "-t") && !slices.Contains(s.args, "blob") {
		return errExact
	}
	name := s.pathOfOperand([]string{strings.TrimPrefix(words[len(words)-1], "--path=")})
	data, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	couldBeView := utf8.Valid(data) && !bytes.ContainsAny(data, "\r\x00\uFEFF")
	if stored, err := os.ReadFile(resolveIn(s.top, name)); err == nil && couldBeView && !bytes.Equal(data, stored) {
		if data, err = s.encode(name, data, name, stored); err != nil {
			return err
		}
	}
	cmd := s.asTyped()
	cmd.Stdin = bytes.NewReader(data)
	return s.inOurPlace(cmd)
}
