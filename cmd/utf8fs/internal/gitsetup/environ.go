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
	"github.com/utf8fs/utf8fs/fusefs/control"
)

const (
	// parametersVariable is how git -c reaches git's children. Unlike GIT_CONFIG_KEY_n, it is
	// known to old gits, and outlasts an agent that drops every variable with KEY in its name.
	parametersVariable = "GIT_CONFIG_PARAMETERS"
	// textconvVariable holds the part of that which sets textconv.
	textconvVariable = "UTF8FS_GIT_TEXTCONV"
	// usersBashEnv holds the BASH_ENV that ours has displaced.
	usersBashEnv = "UTF8FS_BASH_ENV"
	// wrapperFolder starts the name of the folder in which utf8fs is linked as git.
	wrapperFolder = "utf8fs-as-git-"
)

// Environ returns the variables that turn the setup on for one program, after the settings
// that the environment has already. Without a git that is new enough there are none.
func (s *Setup) Environ(source string, o *control.Options) ([]string, error) {
	if err := checkVersion(); err != nil {
		if _, missing := errors.AsType[*exec.Error](err); !missing {
			ui.Say("%v, so it will print and take the stored bytes", err)
		}
		return nil, nil
	}
	inSource, keys := settingsIn(source), s.includeKeys(source)
	var parameters, textconv string
	for _, key := range keys {
		textconv += parameter(key, s.file)
	}
	if s.dir != source {
		for _, key := range keys {
			parameters += parameter(key, s.beside(".place"))
		}
		// The user's trust in another owner's repository holds for it under either path.
		if slices.Contains(inSource, setting{"global", "safe.directory", source}) {
			parameters += parameter("safe.directory", s.dir)
		}
		if err := replaceFile(s.beside(".place"), placeBound(inSource, settingsIn("/"))); err != nil {
			return nil, err
		}
	}
	env, err := s.linkWrapper()
	return append(env,
		parametersVariable+"="+strings.TrimSpace(os.Getenv(parametersVariable)+parameters+textconv),
		textconvVariable+"="+os.Getenv(textconvVariable)+textconv,
	), errors.Join(err, s.write(source, o, inSource))
}

// parameter spells a setting as git's sq_quote_buf does, after a space.
func parameter(key, value string) string {
	return " '" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(key+"="+value) + "'"
}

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
	if err := os.Symlink(self, filepath.Join(dir, "git")); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if own := os.Getenv("BASH_ENV"); own != "" && !isWrapperFolder(filepath.Dir(own)) {
		env = append(env, usersBashEnv+"="+own)
	}
	// bash expands the variable's value as if it stood in double quotes.
	script = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(script)
	return append(env, "BASH_ENV="+script, "PATH="+dir+string(os.PathListSeparator)+withoutWrapper(os.Getenv("PATH"))), nil
}

func isWrapperFolder(dir string) bool { return strings.HasPrefix(filepath.Base(dir), wrapperFolder) }

func withoutWrapper(path string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(path), isWrapperFolder), string(os.PathListSeparator))
}

// changed returns env with one variable's value changed, or without the variable if that leaves nothing.
func changed(env []string, name string, change func(string) string) (result []string) {
	for _, variable := range env {
		if value, ok := strings.CutPrefix(variable, name+"="); !ok {
			result = append(result, variable)
		} else if value = change(value); value != "" {
			result = append(result, name+"="+value)
		}
	}
	return result
}

// WithoutWrapper returns the environment for the real git, which may itself be a script that looks for another.
func WithoutWrapper(env []string) []string { return changed(env, "PATH", withoutWrapper) }

// WithoutTextconv takes out of env what [Setup.Environ] has put there for textconv. The user's own drivers stay.
func WithoutTextconv(env []string) []string {
	return changed(env, parametersVariable, func(parameters string) string {
		parameters = " " + parameters
		for ours := range strings.SplitSeq(os.Getenv(textconvVariable), " 'includeIf.") {
			if ours != "" {
				parameters = strings.ReplaceAll(parameters, " 'includeIf."+ours, "")
			}
		}
		return strings.TrimSpace(parameters)
	})
}
