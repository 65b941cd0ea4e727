package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/utf8fs/utf8fs/cmd/utf8fs/internal/mounts"
	"github.com/utf8fs/utf8fs/fusefs"
	"github.com/utf8fs/utf8fs/records"
)

func TestMain(m *testing.M) {
	if startedAsGit() { // in the map, it would be the git of every script
		main()
	}
	testscript.Main(m, map[string]func(){"utf8fs": main, "landlocked": landlocked})
}

// Texts that scripts refer to as $ZH and $JA; each is clear evidence of its encoding.
const (
	chinese  = `// 读取传感器的温度，如果超过上限就打开风扇并且记录日志\nint limit = 80;\n`
	japanese = `// 設定ファイルを読み込んで、その内容を画面に表示します\nint limit = 80;\n`
)

func TestScripts(t *testing.T) { testscript.Run(t, scriptsIn("testdata")) }

func scriptsIn(dir string) testscript.Params {
	return testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup:               setUp,
		Condition:           func(name string) (bool, error) { return name == "root" && os.Geteuid() == 0, nil },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"put": put, "holds": holds, "exits": exits, "zip": makeZip, "server": serverOf,
		},
	}
}

func setUp(env *testscript.Env) error {
	for name, value := range map[string]string{
		"HOME": filepath.Join(env.WorkDir, "home"), "XDG_STATE_HOME": filepath.Join(env.WorkDir, "state"),
		"XDG_RUNTIME_DIR": env.WorkDir,
		"LC_ALL":          "C.UTF-8", "ZH": chinese, "JA": japanese, "GORACE": "atexit_sleep_ms=0", "GIT_CONFIG_NOSYSTEM": "1",
		"GIT_AUTHOR_NAME": "t", "GIT_AUTHOR_EMAIL": "t@example.com", "GIT_COMMITTER_NAME": "t", "GIT_COMMITTER_EMAIL": "t@example.com",
	} {
		env.Setenv(name, value)
	}
	t, _ := env.T().(testing.TB)
	env.Defer(func() {
		table, err := mounts.List()
		for _, m := range table {
			if records.Within(m.Dir, env.WorkDir) {
				err = errors.Join(err, errors.New("a mount is left at "+m.Dir), fusefs.Detach(m.Dir, true))
			}
		}
		if output, _ := os.ReadFile(mounts.OutputPath(filepath.Join(env.WorkDir, "state", "utf8fs"))); len(output) > 0 {
			err = errors.Join(err, errors.New("a server printed: "+string(output)))
		}
		if err != nil && t != nil {
			t.Error(err)
		} else if err != nil {
			env.T().Fatal(err)
		}
	})
	return os.Mkdir(filepath.Join(env.WorkDir, "home"), 0o700)
}

func unquote(ts *testscript.TestScript, text string) string {
	plain, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	ts.Check(err)
	return plain
}

// encode returns text, which has Go's escapes, in a form: "raw" or an encoding,
// and perhaps ",crlf". It uses x/text, so as not to test the codec against itself.
func encode(ts *testscript.TestScript, form, text string) []byte {
	name, crlf := strings.CutSuffix(form, ",crlf")
	if text = unquote(ts, text); crlf {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	if name == "raw" {
		return []byte(text)
	}
	enc, err := htmlindex.Get(name)
	ts.Check(err)
	stored, err := enc.NewEncoder().Bytes([]byte(text))
	ts.Check(err)
	return stored
}

// content joins pairs of FORM and TEXT.
func content(ts *testscript.TestScript, pairs []string) (data []byte) {
	if len(pairs)%2 != 0 {
		ts.Fatalf("want pairs of FORM TEXT")
	}
	for i := 0; i < len(pairs); i += 2 {
		data = append(data, encode(ts, pairs[i], pairs[i+1])...)
	}
	return data
}

// put FILE FORM TEXT... writes a file.
func put(ts *testscript.TestScript, _ bool, args []string) {
	path := ts.MkAbs(unquote(ts, args[0]))
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	ts.Check(os.WriteFile(path, content(ts, args[1:]), 0o666))
}

// holds FILE FORM TEXT... checks every byte of a file, or of stdout or stderr.
func holds(ts *testscript.TestScript, _ bool, args []string) {
	if got, want := ts.ReadFile(unquote(ts, args[0])), content(ts, args[1:]); got != string(want) {
		ts.Fatalf("%s holds\n%q, want\n%q", args[0], got, want)
	}
}

// exits STATUS PROGRAM ARG... runs a program that must fail in that way.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// zip FILE FORM NAME TEXT writes an archive of one file, whose name is in that form too.
func makeZip(ts *testscript.TestScript, _ bool, args []string) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	entry, err := w.CreateHeader(&zip.FileHeader{Name: string(encode(ts, args[1], args[2])), NonUTF8: true})
	ts.Check(err)
	_, err = entry.Write(encode(ts, args[1], args[3]))
	ts.Check(errors.Join(err, w.Close()))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), archive.Bytes(), 0o666))
}

// server PATH sets $PID to the process that serves the mount of PATH.
func serverOf(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("utf8fs", "status", "--json", args[0]))
	var row statusRow
	if ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &row)); row.PID <= 0 {
		ts.Fatalf("no server for %s", args[0])
	}
	ts.Setenv("PID", strconv.Itoa(row.PID))
}

func TestEveryCommandIsExplained(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, cmd := range rootCommand().Commands() {
		if cmd.Hidden {
			continue
		}
		if !strings.Contains(cmd.Example, "utf8fs "+cmd.Name()) {
			t.Errorf("%s --help has no example", cmd.Name())
		}
		for word := range strings.FieldsSeq(cmd.Name() + " " + cmd.Flags().FlagUsages()) {
			if (word == cmd.Name() || strings.HasPrefix(word, "--")) && !bytes.Contains(manual, []byte(word)) {
				t.Errorf("docs/commands.md lacks %s of %s", word, cmd.Name())
			}
		}
	}
}
