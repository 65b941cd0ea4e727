package records_test

import (
	"bytes"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/zeebo/xxh3"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/records"
)

const (
	chinese = "// 读取配置文件，检查每一个参数是否超出允许的范围\nint limit;\n"
	russian = "// Проверяем каждый параметр и записываем результат в журнал\n"
)

func form(t *testing.T, spec string) codec.Form {
	t.Helper()
	f, err := codec.ParseForm(spec)
	must(t, err)
	return f
}

func encode(t *testing.T, spec, text string) string {
	t.Helper()
	stored, err := form(t, spec).Encode([]byte(text))
	must(t, err)
	return string(stored)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tree is a source in memory, at the real path /src.
type tree struct {
	*records.Forms
	t       *testing.T
	fsys    fstest.MapFS
	state   *records.State
	log     *records.Log
	options records.Options
}

func newTree(t *testing.T, files map[string]string, options records.Options) *tree {
	t.Helper()
	tr := &tree{t: t, fsys: fstest.MapFS{}, options: options}
	for name, data := range files {
		tr.put(name, data)
	}
	tr.open(filepath.Join(t.TempDir(), "state"))
	return tr
}

// open starts afresh on a state folder, as another process would.
func (tr *tree) open(dir string) {
	state := records.OpenState(dir)
	tr.t.Cleanup(func() { must(tr.t, state.Close()) })
	tr.state, tr.log = state, records.NewLog(state.LogPath(), "/src")
	tr.Forms = records.NewForms(tr.fsys, "/src", state, tr.log, tr.options)
}

func (tr *tree) put(name, data string) { tr.fsys[name] = &fstest.MapFile{Data: []byte(data)} }

func idOf(name string) records.ID { return records.ID{Ino: xxh3.HashString(name)} }

func (tr *tree) version(name string) records.Version {
	data := tr.fsys[name].Data
	return records.Version{ID: idOf(name), Size: int64(len(data)), Mtime: int64(xxh3.Hash(data) >> 1)}
}

func (tr *tree) lookup(name string) *records.Record {
	tr.t.Helper()
	r, err := tr.Lookup(name, tr.version(name), bytes.NewReader(tr.fsys[name].Data))
	must(tr.t, err)
	return r
}

func (tr *tree) remember(name, spec string) {
	tr.t.Helper()
	data := tr.fsys[name].Data
	must(tr.t, tr.Remember(name, idOf(name), bytes.NewReader(data), int64(len(data)), form(tr.t, spec)))
}

// want checks a file's form and basis, written as "gbk,crlf by rule".
func (tr *tree) want(name, want string) {
	tr.t.Helper()
	if r := tr.lookup(name); r.Form.String()+" by "+string(r.Basis) != want {
		tr.t.Errorf("%s is %s by %s, want %s", name, r.Form, r.Basis, want)
	}
}

func (tr *tree) entries(path string) (list []records.Entry) {
	tr.t.Helper()
	must(tr.t, tr.log.Read(path, func(e records.Entry) { list = append(list, e) }))
	return list
}

func gbkProject(t *testing.T) map[string]string {
	t.Helper()
	stored := encode(t, "gbk,crlf", chinese)
	return map[string]string{"src/a.c": stored, "src/b.c": stored, "src/c.c": stored, "src/d.c": stored}
}

func rule(t *testing.T, text string) records.Rule {
	t.Helper()
	r, err := records.ParseRule(text)
	must(t, err)
	return r
}
