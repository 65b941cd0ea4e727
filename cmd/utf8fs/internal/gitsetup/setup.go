// Package gitsetup configures git for a mount: for one command through its
// environment, or for good in the user's git config. It never changes a repository's.
package gitsetup

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/worktrees"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

// Command is the hidden command that git runs to see a blob's text.
const Command = "textconv"

// HelperCommand returns that command for a shell. It takes the shell's place, so that git is its parent.
func HelperCommand(args ...string) (string, error) {
	self, err := os.Executable()
	return "exec " + shellescape.QuoteCommand(append([]string{self, Command}, args...)), err
}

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

// beside returns the path of another file of the setup.
func (s *Setup) beside(extension string) string {
	return strings.TrimSuffix(s.file, ".config") + extension
}

func (s *Setup) attributesFile() string { return s.beside(".attributes") }

// write makes the file that sets textconv.
func (s *Setup) write(source string, o *control.Options, inSource settings) error {
	command, err := HelperCommand("--")
	if err != nil {
		return err
	}
	var text []byte
	for _, driver := range drivers {
		text = fmt.Appendf(text, "[diff %q]\n\ttextconv = %s\n", driver, quote(command))
	}
	if !s.hasOwnAttributes(inSource) {
		text = fmt.Appendf(text, "[diff %q]\n\tbinary = auto\n[core]\n\tattributesFile = %s\n", plainDriver, quote(s.attributesFile()))
		if err := replaceFile(s.attributesFile(), binaryAttributes(source, o.Siblings.Documents)); err != nil {
			return err
		}
	}
	return replaceFile(s.file, text)
}

// includeKeys returns the keys that include a file for the repositories of the mount.
func (s *Setup) includeKeys(source string) []string {
	keys := []string{includeKey(s.dir + "/")}
	// A linked worktree's repository lies outside the mount, and serves the other worktrees too.
	if link := worktrees.GitLink(source); filepath.IsAbs(link) {
		if filepath.Base(filepath.Dir(link)) == "worktrees" {
			link = filepath.Dir(filepath.Dir(link))
		}
		keys = append(keys, includeKey(link), includeKey(link+"/"))
	}
	return keys
}

// includeKey has wildcards for a newline and for "=", which would end a key.
func includeKey(gitDir string) string {
	return "includeIf.gitdir:" + strings.NewReplacer("\n", "?", "=", "?").Replace(EscapeGlob(gitDir)) + ".path"
}

// EscapeGlob makes a name match only itself in git's patterns.
var EscapeGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace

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

// Install turns the setup on in the user's git config.
func (s *Setup) Install(source string, o *control.Options) error {
	if err := checkVersion(); err != nil {
		return err
	}
	err := s.write(source, o, settingsIn(source))
	for _, key := range s.includeKeys(source) {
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
	git, err := RealGit()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(git, append([]string{"config"}, args...)...)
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
