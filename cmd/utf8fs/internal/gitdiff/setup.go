// Package gitdiff makes git's diffs readable in a mount. git gets the stored
// bytes, so it is given a textconv program that decodes them.
package gitdiff

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/workspace"
)

// Command is the hidden command that calls [Textconv].
const Command = "textconv"

// drivers are those that files use when no attribute names one, and the ones
// built into git, which only find function names.
var drivers = strings.Fields(`default ada bash bibtex cpp csharp css dts elixir fortran fountain golang html ini
	java kotlin markdown matlab objc pascal perl php python r ruby rust scheme tex`)

// Setup is the git configuration for one mount point.
type Setup struct {
	dir string
	// file is a config file that git includes only for repositories in the mount.
	file string
}

// For returns the setup of the mount point with the real path dir.
func For(stateDir, dir string) *Setup {
	return &Setup{dir, filepath.Join(stateDir, "git", fmt.Sprintf("%016x.config", xxh3.HashString(dir)))}
}

func (s *Setup) attributesFile() string { return strings.TrimSuffix(s.file, ".config") + ".attributes" }

// write makes the included file, which starts with head, and returns the keys that include it.
func (s *Setup) write(source string, inSource settings, head []byte) (keys []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(head)
	for _, driver := range drivers {
		fmt.Fprintf(text, "[diff %q]\n\ttextconv = %s\n", driver, quote(shellescape.Quote(self)+" "+Command+" --"))
	}
	if !s.hasOwnAttributes(inSource) {
		fmt.Fprintf(text, "[diff %q]\n\tbinary = auto\n[core]\n\tattributesFile = %s\n", plainDriver, quote(s.attributesFile()))
		if err := replaceFile(s.attributesFile(), binaryAttributes(source)); err != nil {
			return nil, err
		}
	}
	keys = []string{includeKey(s.dir + "/")}
	// A linked worktree's repository lies outside the mount.
	if link := workspace.GitLink(source); filepath.IsAbs(link) {
		keys = append(keys, includeKey(link))
	}
	return keys, replaceFile(s.file, text.Bytes())
}

// includeKey has a wildcard for a newline, which a key cannot hold.
func includeKey(gitDir string) string {
	return "includeIf.gitdir:" + strings.ReplaceAll(escapeGlob(gitDir), "\n", "?") + ".path"
}

var escapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace

// quote spells a value for a config file.
func quote(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}

// replaceFile never lets a git that is running read half of the file.
func replaceFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	temp := fmt.Sprintf("%s.%d", path, os.Getpid())
	if err := os.WriteFile(temp, text, 0o600); err != nil {
		return errors.Join(err, os.Remove(temp))
	}
	return os.Rename(temp, path)
}

// Environ returns the variables that turn the setup on for one program, after
// the settings that the environment has already.
func (s *Setup) Environ(source string) ([]string, error) {
	inSource := settingsIn(source)
	keys, err := s.write(source, inSource, placeBound(inSource, settingsIn("/")))
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // unset means none
	var env []string
	add := func(key, value string) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	for _, key := range keys {
		add(key, s.file)
	}
	// The user's trust in another owner's repository holds for it under either path.
	if slices.Contains(inSource, setting{"global", "safe.directory", source}) {
		add("safe.directory", s.dir)
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), err
}

// Install turns the setup on in the user's git config.
func (s *Setup) Install(source string) error {
	keys, err := s.write(source, settingsIn(source), nil)
	for _, key := range keys {
		if err == nil {
			_, err = gitConfig("/", "--global", "--fixed-value", "--replace-all", key, s.file, s.file)
		}
	}
	return err
}

// Remove undoes Install, and reports whether there was anything to undo.
func (s *Setup) Remove() (found bool, err error) {
	listed, err := gitConfig("/", "--global", "--null", "--get-regexp", `^includeif\..*\.path$`)
	for entry := range strings.SplitSeq(listed, "\x00") {
		if key, value, _ := strings.Cut(entry, "\n"); value == s.file && err == nil {
			found = true
			_, err = gitConfig("/", "--global", "--fixed-value", "--unset-all", key, s.file)
		}
	}
	if found && err == nil {
		err = errors.Join(os.RemoveAll(s.file), os.RemoveAll(s.attributesFile()))
	}
	return found, err
}

// gitConfig runs git config in dir. A query that finds nothing is no error.
func gitConfig(dir string, args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"config"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.Output()
	exit, ran := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil, ran && exit.ExitCode() == 1 && len(exit.Stderr) == 0:
		return string(out), nil
	case ran:
		return "", ui.Errorf("git config failed: %s", bytes.TrimSpace(exit.Stderr))
	}
	return "", ui.Errorf("cannot run git: %w", err)
}
