package agents

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/tailscale/hujson"
)

// settings is a JSON object, whose members stay as the user wrote them.
type settings map[string]json.RawMessage

// readSettings takes a missing file for an empty one.
func readSettings(path string) (settings, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s, err := parseSettings(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// parseSettings allows comments, as the agents do.
func parseSettings(text []byte) (settings, error) {
	s := settings{}
	if len(text) == 0 {
		return s, nil
	}
	text, err := hujson.Standardize(text)
	if err == nil {
		err = json.Unmarshal(text, &s)
	}
	if s == nil {
		return nil, errors.New("the settings are no JSON object")
	}
	return s, err
}

func (s settings) text() []byte {
	text, _ := json.Marshal(s) // every member is JSON already
	return text
}

// add appends an item to the list at key.
func add[T string | hookGroup](s settings, key string, item T) error {
	var list []json.RawMessage
	if old := s[key]; old != nil {
		if err := json.Unmarshal(old, &list); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	text, err := json.Marshal(item)
	if err == nil {
		s[key], err = json.Marshal(append(list, text))
	}
	return err
}
