package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/ui"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

// FileName is the name of the config file in a source's root.
const FileName = ".utf8fs.toml"

const maxFileSize = 1 << 20

// Defaults returns the options of a user who has set none.
func Defaults() (o control.Options, err error) {
	o.StateDir, err = records.DefaultStateDir()
	return o, err
}

// Load returns the options for the source at root, or for none if root is "".
// Flags win over variables, then the source's file, then the user's.
func (f *Flags) Load(root string) (control.Options, error) {
	o, err := Defaults()
	if dir := Home(); err == nil && dir != "" {
		err = readFile(&o, filepath.Join(dir, "utf8fs", "config.toml"), false)
	}
	if err == nil && root != "" {
		err = readFile(&o, filepath.Join(root, FileName), true)
	}
	if err == nil {
		err = readVariables(&o)
	}
	return f.Over(o), err
}

// Home returns the folder of the user's config files, or "" for a user with no
// home. Under mount(8) there is no HOME, so the passwd entry counts.
func Home() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(dir) {
		return dir
	}
	home := os.Getenv("HOME")
	if home == "" {
		me, err := user.Current()
		if err != nil {
			return ""
		}
		home = me.HomeDir
	}
	return filepath.Join(home, ".config")
}

func readVariables(o *control.Options) error {
	for _, opt := range options {
		name := "UTF8FS_" + strings.ToUpper(strings.ReplaceAll(opt.name, "-", "_"))
		values := []string{os.Getenv(name)}
		if opt.separator != "" {
			values = strings.Split(values[0], opt.separator)
		}
		for _, value := range values {
			if value = strings.TrimSpace(value); value == "" {
				continue
			}
			if err := opt.set(o, value); err != nil {
				return ui.Usagef("%s: %w", name, err)
			}
		}
	}
	return nil
}

func readFile(o *control.Options, path string, inSource bool) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, fs.ErrPermission):
		return nil // a folder that cannot be entered holds no file for this user
	case err != nil:
		return ui.At(path, err)
	case !info.Mode().IsRegular() || info.Size() > maxFileSize:
		return ui.Errorf("%s: a config file must be a regular file of at most 1 MiB", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return ui.At(path, err)
	}
	return parseFile(o, path, bytes.TrimPrefix(text, []byte("\uFEFF")), inSource)
}

func parseFile(o *control.Options, path string, text []byte, inSource bool) error {
	// The decoder checks the document, and the parser then tells each key's line.
	if bad, ok := errors.AsType[*toml.DecodeError](toml.Unmarshal(text, new(map[string]any))); ok {
		line, _ := bad.Position()
		key, _, _ := strings.Cut(strings.Split(string(text), "\n")[line-1], "=")
		return ui.Errorf("%s:%d: %.40s: %s", path, line, strings.TrimSpace(key), strings.TrimPrefix(bad.Error(), "toml: ")).
			Hintf(`the file is TOML in UTF-8, with lines such as: encoding = "gbk"`)
	}
	var parser unstable.Parser
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		var parts []string
		line := 0
		for key := node.Key(); key.Next(); {
			parts, line = append(parts, string(key.Node().Data)), parser.Shape(key.Node().Raw).Start.Line
		}
		key := strings.Join(parts, ".")
		place, opt := fmt.Sprintf("%s:%d: %s", path, line, key), find(key)
		switch {
		case opt == nil || node.Kind != unstable.KeyValue:
			return ui.Errorf("%s: unknown key or table", place).Hintf("the keys are %s", names(inSource))
		case inSource && !opt.inSource:
			return ui.Errorf("%s: a file in the source can set only %s", place, names(true)).
				Hintf("give it as --%s, or in your own config file", opt.name)
		}
		if err := setValue(o, opt, node.Value()); err != nil {
			return ui.Errorf("%s: %w", place, err)
		}
	}
	return parser.Error()
}

func setValue(o *control.Options, opt *option, value *unstable.Node) error {
	switch {
	case value.Kind == unstable.Array && opt.separator != "":
		for each := value.Children(); each.Next(); {
			if err := setValue(o, opt, each.Node()); err != nil {
				return err
			}
		}
		return nil
	case opt.isSwitch && value.Kind != unstable.Bool:
		return errors.New("the value must be true or false")
	case opt.isNumber && value.Kind != unstable.Integer:
		return errors.New("the value must be a whole number")
	case !opt.isSwitch && !opt.isNumber && value.Kind != unstable.String:
		return errors.New("the value must be text in quotes")
	case (opt.name == "log" || opt.name == "password-file") && !filepath.IsAbs(string(value.Data)):
		return errors.New(strconv.Quote(string(value.Data)) + " is not an absolute path")
	}
	return opt.set(o, string(value.Data))
}
