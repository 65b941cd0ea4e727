package gitsetup

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
)

const (
	// parametersVariable is how git -c reaches git's children. Unlike GIT_CONFIG_KEY_n, it is
	// known to old gits, and outlasts an agent that drops every variable with KEY in its name.
	parametersVariable = "GIT_CONFIG_PARAMETERS"
	// textconvVariable holds the part of that which sets textconv.
	textconvVariable = "UTF8FS_GIT_TEXTCONV"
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
	if _, missing := os.Lstat(filepath.Join(source, ".git")); missing != nil && s.dir == source {
		env = append(env, "GIT_DISCOVERY_ACROSS_FILESYSTEM=1") // or git would not look above the mount for the repository
	}
	return append(env,
		parametersVariable+"="+strings.TrimSpace(os.Getenv(parametersVariable)+parameters+textconv),
		textconvVariable+"="+os.Getenv(textconvVariable)+textconv,
	), errors.Join(err, s.write(source, o, inSource))
}

// parameter spells a setting as git's sq_quote_buf does, after a space.
func parameter(key, value string) string {
	return " '" + strings.NewReplacer("'", `'\''`, "!", `'\!'`).Replace(key+"="+value) + "'"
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
