package fusefs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

func pythonSave(program string) string {
	return python("text = open(os.environ['NEW'], 'rb').read()\n" + program)
}

func vimSave(options string) string {
	return `vim -u NONE -i NONE -Nes --cmd 'set enc=utf-8 ` + options + `' -c %d -c "0r $NEW" -c w -c 'q!' f.c`
}

func nodeSave(program string) string {
	return `node -e 'const fs = require("fs"), text = fs.readFileSync(process.env.NEW); ` + program + `'`
}

// savers each replace f.c with the text in the file $NEW.
var savers = map[string]struct {
	script string
	// edits marks a program that needs an existing file.
	edits bool
	// silent marks a program whose exit status does not show a refusal.
	silent bool
	// likeKind marks a temp file that follows its own neighbours before it is renamed.
	likeKind bool
}{
	"bash redirect":  {script: `cat "$NEW" > f.c`},
	"bash builtin":   {script: `mapfile -t l < "$NEW"; printf '%s\n' "${l[@]}" > f.c`},
	"bash group":     {script: `{ head -n 1 "$NEW"; tail -n +2 "$NEW"; } > f.c`},
	"bash loop":      {script: `while IFS= read -r l; do /bin/echo "$l"; done < "$NEW" > f.c`},
	"bash exec":      {script: `exec 3> f.c; head -n 1 "$NEW" >&3; tail -n +2 "$NEW" >&3 && exec 3>&-`},
	"dash":           {script: `dash -c 'printf "%s\n" "$(cat "$NEW")" > f.c'`},
	"dash loop":      {script: `dash -c 'while IFS= read -r l; do echo "$l"; done < "$NEW" > f.c'`},
	"tee":            {script: `tee f.c < "$NEW" > /dev/null`},
	"dd in pieces":   {script: `dd if="$NEW" of=f.c bs=7 status=none`},
	"cp":             {script: `cp "$NEW" f.c`},
	"cp -a":          {script: `cp -a "$NEW" f.c`},
	"cp removing":    {script: `cp --remove-destination "$NEW" f.c`},
	"cp with backup": {script: `cp -b "$NEW" f.c`},
	"mv":             {script: `mv "$NEW" f.c`},
	"install":        {script: `install -m 644 "$NEW" f.c`},
	"rm and create":  {script: `rm -f f.c; cat "$NEW" > f.c`},
	"tar":            {script: `tar -cf - -C "$(dirname "$NEW")" f.c | tar -xf -`},
	"rsync":          {script: `rsync -I "$NEW" f.c`},
	"rsync delta":    {script: `rsync -aI --no-whole-file -B 16 "$NEW" f.c`},
	"rsync in place": {script: `rsync -I --inplace "$NEW" f.c`},
	"rsync backup":   {script: `rsync -Ib "$NEW" f.c`},
	"sed":            {script: `sed -i -e "1r $NEW" -e d f.c`, edits: true},
	"sed backup":     {script: `sed -i.bak -e "1r $NEW" -e d f.c`, edits: true},
	"perl":           {script: `perl -0777 -i -pe 'open my $f, "<", $ENV{NEW}; $_ = <$f>' f.c`, edits: true},
	"perl backup":    {script: `perl -0777 -i.bak -pe 'open my $f, "<", $ENV{NEW}; $_ = <$f>' f.c`, edits: true},
	"patch":          {script: `diff -uN f.c "$NEW" | patch -s f.c`},
	"patch backup":   {script: `diff -u f.c "$NEW" | patch -sb f.c`, edits: true},
	"vim renaming":   {script: vimSave("writebackup backupskip= backupcopy=no")},
	"vim copying":    {script: vimSave("writebackup backupskip= backupcopy=yes")},
	"vim no backup":  {script: vimSave("nowritebackup")},
	"node":           {script: nodeSave(`fs.writeFileSync("f.c", text)`)},
	"node atomic":    {script: nodeSave(`fs.writeFileSync("f.c.1f.tmp", text); fs.renameSync("f.c.1f.tmp", "f.c")`)},
	"python":         {script: pythonSave("with open('f.c', 'wb') as f: f.write(text)")},
	"python r+":      {script: pythonSave("with open('f.c', 'r+b') as f: f.read(); f.seek(0); f.write(text); f.truncate()"), edits: true},
	"python move":    {script: pythonSave("with open('f.tmp', 'wb') as f: f.write(text)\nshutil.move('f.tmp', 'f.c')")},
	"python fsync": {script: pythonSave(
		"with open('.tmp', 'wb') as f: f.write(text); f.flush(); os.fsync(f.fileno()); os.replace('.tmp', 'f.c')")},
	"rename aside, temp": {script: `cat "$NEW" > f.c___tmp && mv f.c f.c___old && mv f.c___tmp f.c && rm f.c___old`, edits: true},
	"sub-folder":         {script: `mkdir .t && cp "$NEW" .t/x && mv .t/x f.c`},
	"temp of like kind":  {script: `cp "$NEW" tmp.c && mv tmp.c f.c`, likeKind: true},
	"rename regardless":  {script: `cat "$NEW" > f-1.c; mv f-1.c f.c`, edits: true, silent: true, likeKind: true},
	"link":               {script: `mkdir .t && cp "$NEW" .t/x && ln -f .t/x f.c && rm .t/x`},
	"O_TMPFILE": {script: pythonSave(`fd, here = os.open('.', os.O_TMPFILE | os.O_WRONLY, 0o644), os.open('.', os.O_RDONLY)
os.write(fd, text)
replaces = os.path.exists('f.c')
os.link(f'/proc/self/fd/{fd}', 'x.tmp' if replaces else 'f.c', dst_dir_fd=here)
if replaces: os.rename('x.tmp', 'f.c')
os.close(fd)`)},
}

// saveTarget is f.c, among GBK neighbours, before and after a good save.
type saveTarget struct {
	// old is the zero value for an absent file.
	old, saved sides
	// bad, if set, is text that must be refused, for the reason.
	bad    string
	reason records.Reason
}

func TestProgramsSave(t *testing.T) {
	t.Parallel()
	const edited, emoji = "// 读取文件\nint limit = 90;\n// 新增\n", "// €\nint a;\n// 完成 ✅\n"
	for name, target := range map[string]saveTarget{
		"converted": {gbkFile, euroLine.plus(inGBK(edited)), emoji, "unmappable"},
		"ascii":     {asIs("int limit = 80;\nint b;\n"), inForm("gbk", edited), emoji, "unmappable"},
		"absent":    {sides{}, inGBK(edited), emoji, "unmappable"},
		"plain":     {old: asIs(mounttest.Chinese), saved: asIs(emoji)},
		"utf-16":    {old: inForm("utf-16le,bom,crlf", mounttest.Japanese), saved: inForm("utf-16le,bom,crlf", emoji)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			mount := mounttest.Mounted(t, nil)
			for program, saver := range savers {
				if saver.edits && target.old == (sides{}) || saver.likeKind && target.bad == "" {
					continue
				}
				t.Run(program, func(t *testing.T) { target.accepts(t, mount, saver.script) })
				if target.bad != "" {
					t.Run(program+" refused", func(t *testing.T) { target.refuses(t, mount, saver.script, saver.silent) })
				}
			}
		})
	}
}

func (s *saveTarget) save(t *testing.T, mount *mounttest.Tree, script, text string) (*mounttest.Tree, string, error) {
	source, input := amongGBK(nil), filepath.Join(t.TempDir(), "f.c")
	if s.old != (sides{}) {
		source["f.c"] = s.old.stored
	}
	mounttest.Must(t, os.WriteFile(input, []byte(text), 0o644))
	tree := mount.Folder(t, source)
	tree.Env = append(tree.Env, "NEW="+input)
	out, err := tree.Try(tree.Dir, script)
	return tree, out, err
}

func (s *saveTarget) accepts(t *testing.T, mount *mounttest.Tree, script string) {
	tree, out, err := s.save(t, mount, script, s.saved.view)
	if err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	wantSides(tree, "f.c", s.saved)
	wantRefusal(tree, "")
	wantNoLitter(tree)
}

func (s *saveTarget) refuses(t *testing.T, mount *mounttest.Tree, script string, silent bool) {
	tree, out, err := s.save(t, mount, script, s.bad+t.Name()+"\n") // no row is a copy of another
	if err == nil && !silent {
		t.Errorf("the program reported success\n%s", out)
	}
	// A program may have made an empty file where there was none.
	if _, err := os.Stat(tree.Behind("f.c")); err == nil || s.old != (sides{}) {
		wantSides(tree, "f.c", s.old)
	}
	entry := wantRefusal(tree, s.reason)
	if got := [...]int{entry.Line, entry.Column}; entry.Char != "U+2705" || got != [...]int{3, 7} || entry.Encoding != "gbk" {
		t.Errorf("the log does not place the character: %+v", entry)
	}
	if kept, err := os.ReadFile(entry.Kept); !strings.Contains(string(kept), "完成 ✅") {
		t.Errorf("the refused text was not kept: %q, %v", kept, err)
	}
	wantNoLitter(tree)
}

func TestGofmt(t *testing.T) {
	untidy := inGBK("package p\n\n" + "// 读取配置文件，检查每一个参数是否超出允许的范围\nvar   text   =   old\n\n\n// 关闭连接并且释放所有资源\n")
	source := files{"p.go": untidy.stored}
	play(t, map[string]scenario{
		"shorter": {files: source, script: "gofmt -w p.go", want: wants{"p.go": inGBK(untidy.with("   ", " ").with("\n\n\n", "\n\n").view)}},
		"refused": {files: source, script: `refused "gofmt -r 'old -> \"✅\"' -w p.go"`, want: wants{"p.go": untidy}, refusal: "unmappable"},
	})
}

// A tool that guards against others' edits compares these before its next one.
func TestStatIsSettledWhenCloseReturns(t *testing.T) {
	t.Parallel()
	mount := mounttest.Mounted(t, nil)
	const describe = "stat -c '%d %i %s %y %z' f.c"
	var trees []*mounttest.Tree
	var first []string
	for _, program := range []string{"bash redirect", "bash group", "cp -a", "install", "link", "sed", "sed backup", "sub-folder", "vim no backup"} {
		for _, old := range []sides{gbkFile, asIs("int a;\n"), asIs(mounttest.Chinese)} {
			tree, out, err := (&saveTarget{old: old}).save(t, mount, savers[program].script+" && "+describe, gbkLine.view)
			mounttest.Must(t, err)
			trees, first = append(trees, tree), append(first, program+" "+out)
		}
	}
	mount.Sh("sleep 1.1") // past the delay of every timer in the server
	for i, tree := range trees {
		if now := tree.Sh("cat f.c > /dev/null; " + describe); !strings.HasSuffix(first[i], now) {
			t.Errorf("%s became %s", first[i], now)
		}
	}
}
