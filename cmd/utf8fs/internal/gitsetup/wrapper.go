package gitsetup

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
)

const (
	// usersBashEnv holds the BASH_ENV that ours has displaced.
	usersBashEnv = "UTF8FS_BASH_ENV"
	// wrapperFolder starts the name of the folder in which utf8fs is linked as git.
	wrapperFolder = "utf8fs-as-git-"
	// programsVariable holds the folder that linkPrograms has made.
	programsVariable = "UTF8FS_GIT_PROGRAMS"
)

// linkWrapper puts utf8fs first on the PATH, under the name git.
func (s *Setup) linkWrapper() (env []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(filepath.Dir(s.file), fmt.Sprintf("%s%016x", wrapperFolder, xxh3.HashString(self)))
	if strings.ContainsRune(dir, os.PathListSeparator) {
		return nil, ui.Errorf("%s cannot be put on the PATH, as it has a colon", dir).Hintf("set XDG_STATE_HOME to a folder that has none")
	}
	// Agents run their commands in login shells, for which Debian's /etc/profile sets the PATH afresh. bash reads this after that.
	script := filepath.Join(dir, "bash-env")
	text := fmt.Sprintf(`if shopt -q login_shell; then PATH=%s:$PATH; fi
if [ -r "${%[2]s-}" ]; then . "$%[2]s"; fi
`, shellescape.Quote(dir), usersBashEnv)
	if err := replaceFile(script, []byte(text)); err != nil {
		return nil, err
	}
	if err := link(self, filepath.Join(dir, "git")); err != nil {
		return nil, err
	}
	programs, err := linkPrograms(dir, self)
	if err != nil {
		return nil, err
	}
	env = []string{programsVariable + "=" + programs}
	if own := os.Getenv("BASH_ENV"); own != "" && !isWrapperFolder(filepath.Dir(own)) {
		env = append(env, usersBashEnv+"="+own)
	}
	// bash expands the variable's value as if it stood in double quotes.
	script = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(script)
	return append(env, "BASH_ENV="+script, "PATH="+dir+string(os.PathListSeparator)+withoutWrapper(os.Getenv("PATH"))), nil
}

// linkPrograms makes a copy of the folder of git's programs in which git is utf8fs, and returns it.
// git puts that folder first on the PATH of whatever it starts.
func linkPrograms(wrapperDir, self string) (string, error) {
	git, err := RealGit()
	if err != nil {
		return "", err
	}
	out, _ := exec.Command(git, "--exec-path").Output() // then there is nothing to link
	own := strings.TrimSuffix(string(out), "\n")
	programs, err := os.ReadDir(own)
	if err != nil || os.Getenv("GIT_EXEC_PATH") != "" {
		return "", nil //nolint:nilerr // hooks then find git itself
	}
	dir := fmt.Sprintf("%s-%016x", wrapperDir, xxh3.HashString(own))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	for _, program := range programs {
		target := filepath.Join(own, program.Name())
		if program.Name() == "git" {
			target = self
		}
		if err := link(target, filepath.Join(dir, program.Name())); err != nil {
			return "", err
		}
	}
	return dir, nil
}

// link leaves one that is there: the folder's name stands for its targets.
func link(target, path string) error {
	if err := os.Symlink(target, path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func isWrapperFolder(dir string) bool { return strings.HasPrefix(filepath.Base(dir), wrapperFolder) }

func withoutWrapper(path string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), isWrapperFolder), string(os.PathListSeparator))
}

// WithoutWrapper returns the environment for the real git. Its own scripts must find no other, and it may
// itself be a script that runs the next git on the PATH.
func WithoutWrapper(env []string) []string {
	return changed(changed(env, "PATH", withoutWrapper), "GIT_EXEC_PATH", withoutWrapper)
}

// WithWrapperForScripts makes the hooks and shell aliases of the real git find utf8fs as git again.
func WithWrapperForScripts(env []string) []string {
	dir := os.Getenv(programsVariable)
	if _, err := os.Stat(dir); err != nil || withoutWrapper(os.Getenv("GIT_EXEC_PATH")) != "" {
		return env
	}
	return append(env, "GIT_EXEC_PATH="+dir)
}
