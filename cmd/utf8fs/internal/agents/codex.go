package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/worktrees"
)

// codexConfig is the part of one config layer that bears on the instructions.
type codexConfig struct {
	Instructions *string `toml:"developer_instructions"`
	Projects     map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects"`
}

// codexInstructions overrides a key of the config, so it starts with the value that the user's layers give it.
func codexInstructions(l *launch) error {
	const key = "developer_instructions"
	config, err := l.readCodexConfig()
	if err != nil {
		return err
	}
	// Overrides after a subcommand replace those before it, so ours goes beside the user's last.
	at := 1
	for _, use := range l.uses("-c", "--config") {
		at = use.end
		if name, value, _ := strings.Cut(use.value, "="); strings.TrimSpace(name) == key {
			if toml.Unmarshal([]byte(use.value), &config) != nil {
				config.Instructions = &value // as Codex takes what is no TOML
			}
		}
	}
	var own string
	if config.Instructions != nil {
		own = *config.Instructions
	}
	value, err := json.Marshal(paragraphs(own, l.lines)) // which is a TOML string too
	if err == nil {
		l.insert(at, "-c", key+"="+string(value))
	}
	return err
}

// readCodexConfig lays the files over each other: the system's, the user's, the profile's, and a trusted project's.
func (l *launch) readCodexConfig() (config codexConfig, err error) {
	read := func(path string) {
		text, failure := os.ReadFile(path)
		if failure == nil {
			failure = toml.Unmarshal(text, &config)
		}
		if failure != nil && !errors.Is(failure, fs.ErrNotExist) {
			err = errors.Join(err, fmt.Errorf("%s: %w", path, failure))
		}
	}
	home := cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex"))
	read("/etc/codex/config.toml")
	read(filepath.Join(home, "config.toml"))
	for _, use := range l.uses("-p", "--profile") {
		read(filepath.Join(home, use.value+".config.toml"))
	}
	if config.Projects[l.Source].Trust != "trusted" && config.Projects[worktrees.Main(l.Source)].Trust != "trusted" {
		return config, err
	}
	dirs := []string{l.Source}
	if below, _ := filepath.Rel(l.Shown, l.Dir); filepath.IsLocal(below) && below != "." {
		for name := range strings.SplitSeq(below, "/") {
			dirs = append(dirs, filepath.Join(dirs[len(dirs)-1], name))
		}
	}
	for _, dir := range dirs {
		read(filepath.Join(dir, ".codex", "config.toml"))
	}
	return config, err
}
