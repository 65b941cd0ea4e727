package fusefs_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func commented(code string) string {
	return inGBK(mounttest.Chinese[:strings.Index(mounttest.Chinese, "\n")+1] + code).stored
}

// buildable has programs whose output shows which bytes their compiler, and they themselves, were given.
var buildable = files{
	"data.txt": gbkFile.stored,
	"title.h":  commented("#define TITLE \"中国象棋\"\n"),
	"main.c":   commented("#include <stdio.h>\n#include \"title.h\"\nint main(void) { printf(\"%s 红方 %zu\", TITLE, sizeof TITLE); }\n"),
	"size.c": "#include <stdio.h>\n#include <sys/stat.h>\nint main(void) { struct stat s; int n = 0; stat(\"data.txt\", &s);\n" +
		"FILE *f = fopen(\"data.txt\", \"rb\"); while (getc(f) >= 0) n++; printf(\"%d %d\", (int)s.st_size, n); }\n",
	"Main.java": commented("class Main { public static void main(String[] a) throws Exception {\n" +
		"System.out.print(\"中国象棋\".hashCode() + \" \" + new java.io.FileInputStream(\"data.txt\").readAllBytes().length); } }\n"),
	"Makefile": "$(OUT)/app: main.c title.h\n\tcc -o $@ main.c\n" +
		"steps:\n\tstat -c %s data.txt; wc -c < data.txt; cksum data.txt; python3 -S -c 'print(ascii(open(\"data.txt\", encoding=\"gb18030\").read()))'\n",
	"CMakeLists.txt": "cmake_minimum_required(VERSION 3.13)\nset(CMAKE_C_COMPILER_WORKS 1)\nset(CMAKE_C_ABI_COMPILED 1)\nproject(p C)\n" +
		"file(SIZE ${CMAKE_SOURCE_DIR}/data.txt size)\nfile(MD5 ${CMAKE_SOURCE_DIR}/data.txt sum)\n" +
		"file(WRITE ${CMAKE_BINARY_DIR}/seen \"${size} ${sum}\")\nadd_executable(app main.c)\n",
	"SConstruct": "import os\nout = os.environ['OUT']\nSConsignFile(out + '/db')\nDefaultEnvironment(tools=[])\nenv = Environment(tools=['gcc', 'link'])\n" +
		"env.Program(out + '/app', env.Object(out + '/main.o', 'main.c'))\nenv.Command(out + '/copy', 'data.txt', Copy('$TARGET', '$SOURCE'))\n",
}

// builds write to the folder $OUT, and print what they have made.
var builds = map[string]string{
	"make":             `make -s; $OUT/app`,
	"make's steps":     `make -s steps`,
	"make from afar":   `cd /; make -s -C "$OLDPWD" steps`,
	"cc":               `cc -o $OUT/app main.c; $OUT/app`,
	"cc from afar":     `cd "$HOME"; cc -o app "$OLDPWD/main.c"; ./app`,
	"a named charset":  `cc -finput-charset=gbk -o $OUT/app main.c; $OUT/app`,
	"cmake with ninja": `cmake -G Ninja -B $OUT > /dev/null; ninja -C $OUT > /dev/null; $OUT/app; cat $OUT/seen`,
	"scons":            `scons -s $OUT; $OUT/app; utf8fs raw -- cksum $OUT/copy | cut -d' ' -f1,2`,
	"ccache":           `for _ in 1 2; do ccache cc -c -o $OUT/main.o main.c; cc -o $OUT/app $OUT/main.o; $OUT/app; done`,
	"raw":              `utf8fs raw -- sh -c 'stat -c %s data.txt; cksum < data.txt'`,
}

// searching runs a script while a search goes on, which must get the view throughout.
func searching(script string) string {
	return `search() { same "$(rg -c 红方 main.c; rg -c 象棋 title.h; stat -c %s data.txt; wc -m < data.txt)" "$FOUND"; }
	FOUND=$(printf '1\n1\n'; iconv -f gb18030 "$SRC/data.txt" | tr -d '\r' | wc -c; iconv -f gb18030 "$SRC/data.txt" | tr -d '\r' | wc -m)
	ls -lR > /dev/null; ls -lR > /dev/null; search; touch "$HOME/building"; (while [ -e "$HOME/building" ]; do search; sleep 0.02; done) &
	trap 'rm -f "$HOME/building"' EXIT; (` + script + `); rm "$HOME/building"; wait $!; search`
}

// compareBuilds wants from each build, on each kind of mount, what it prints in a plain folder.
func compareBuilds(t *testing.T, project files, builds map[string]string) {
	t.Parallel()
	const prepare = shellChecks + `export OUT; mkdir -p "$OUT"; `
	for name, script := range builds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plain := mounttest.New(t, project)
			want := plain.Run(plain.Source, "OUT=$HOME/out; "+prepare+script)
			for kind, mount := range map[string]struct {
				out, setUp string
				flags      []string
			}{
				"writable":                     {out: "$MNT/out"},
				"read-only":                    {out: "$HOME/out", flags: []string{"--read-only"}},
				"read-only, with a repository": {out: "$HOME/out", flags: []string{"--read-only"}, setUp: "git init -q"},
			} {
				t.Run(kind, func(t *testing.T) {
					tree := mounttest.New(t, project, mount.flags...)
					tree.Run(tree.Source, mount.setUp)
					tree.Mount()
					if got := tree.Sh("OUT=" + mount.out + "; " + prepare + searching(script)); got != want {
						t.Errorf("the build printed\n%q, and in a plain folder\n%q", got, want)
					}
					wantRefusal(tree, "")
				})
			}
		})
	}
}

func TestBuildsGiveWhatTheyGiveInTheSource(t *testing.T) { compareBuilds(t, buildable, builds) }

func TestBuildForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	mounttest.Unprivileged(t, func(t *testing.T) {
		tree := mounttest.Mounted(t, buildable)
		if got, want := tree.Sh(shellChecks+searching("make -s OUT=.; ./app")), inGBK("中国象棋 红方 9").stored; got != want {
			t.Errorf("the program printed %q, want %q", got, want)
		}
	})
}

func TestWhoGetsTheStoredBytes(t *testing.T) {
	// stored and viewed each take a command that prints data.txt.
	const checks = `warm() { cat data.txt > /dev/null; ls -l > /dev/null; }
	stored() { warm; "$@" | cmp - "$SRC/data.txt"; }; viewed() { warm; "$@" | cmp - data.txt; }; size=$(stat -c %s "$SRC/data.txt")
	`
	with := func(script string, flags ...string) scenario {
		return scenario{files: buildable, flags: flags, script: checks + script}
	}
	const sandbox = `mkdir "$HOME/empty"; sandbox() { bwrap --ro-bind / / --ro-bind "$HOME/empty" "$SRC" --bind "$MNT" "$MNT" --dev /dev --unshare-all --proc /proc "$@"; }; `
	configured := with(`stored xargs cat <<< data.txt`)
	configured.setUp = `echo 'raw-for = ["xargs"]' > .utf8fs.toml`
	play(t, map[string]scenario{
		"the project's own program": with(`cc -o app size.c; warm; same "$(./app)" "$size $size"`),
		"a tool that the project uses": with(`mkdir -p node_modules/x .tools; for d in node_modules/x .tools; do cp /bin/cat $d/show; viewed $d/show data.txt; done
			cp /bin/cat show; stored ./show data.txt`),
		"a script of the project":            with(`printf '#!/bin/sh\ncat data.txt' > show; chmod +x show; viewed ./show`),
		"raw-for reaches children":           with(`stored xargs cat <<< data.txt; viewed cat data.txt`, "--raw-for", "xargs"),
		"raw-for in the project's file":      configured,
		"raw-for names a script":             with(`echo 'cat data.txt' > gen.sh; cp gen.sh other.sh; stored sh gen.sh; viewed sh other.sh`, "--raw-for", "gen.sh"),
		"raw-for, starting with a stat":      with(`warm; same "$(stat -c %s data.txt)" "$size"`, "--raw-for", "stat"),
		"raw-for on a read-only mount":       with(`stored xargs cat <<< data.txt; viewed cat data.txt`, "--raw-for", "xargs", "--read-only"),
		"view-for reaches children":          with(`make -s OUT=.; same "$(./app)" '中国象棋 红方 13'`, "--view-for", "make"),
		"view-for leaves git the stored one": with(`printf 'id:\n\tgit hash-object data.txt' > m; same "$(make -sf m)" "$(git hash-object "$SRC/data.txt")"`, "--view-for", "make"),
		"a program that outlives raw": with(`mkfifo ../go; utf8fs raw -- sh -c '(read x < ../go; cat data.txt > ../seen; echo > ../go) > /dev/null 2>&1 &'
			echo > ../go; read -r < ../go; cmp ../seen "$SRC/data.txt"`),
		"what a build writes is stored as written": {
			files:  amongGBK(files{"f.c": gbkFile.stored, "Makefile": "a:\n\techo '// ✅' > f.c; echo '// 新增' > new.c; cp n1.c copy.c\n"}),
			script: `cat *.c > /dev/null; make -s; cmp "$SRC/n1.c" "$SRC/copy.c"`, want: wants{"f.c": asIs("// ✅\n"), "new.c": asIs("// 新增\n")},
		},
		"an edit between builds":    with(`make -s OUT=.; sed -i s/象棋/围棋/ title.h; make -s OUT=.; same "$(./app | iconv -f gbk)" '中国围棋 红方 9'`),
		"raw passes binary through": with(`utf8fs raw -- tar cz data.txt | tar xzO | cmp - "$SRC/data.txt"`),
		"raw stays in the mount":    with(`same "$(utf8fs raw -- pwd -P)" "$MNT"; same "$(utf8fs raw -- realpath "$MNT/data.txt")" "$MNT/data.txt"`),
		"raw in a sandbox": with(sandbox + `warm; same "$(sandbox utf8fs raw -- stat -c %s data.txt)" "$size"
			sandbox utf8fs raw -- cp data.txt copy; cmp "$SRC/copy" "$SRC/data.txt"; sandbox utf8fs raw -- cat data.txt | grep -q 读取`),
		"a build in a sandbox": with(sandbox + `warm; sandbox --tmpfs /var/tmp env TMPDIR=/var/tmp make -s OUT=.; same "$(./app | iconv -f gbk)" '中国象棋 红方 9'`),
		"status says why": with(`says() { utf8fs status "${@:2}" . | grep -q "$1"; }; says 'stored.*compiler' --program cc; says 'stored.*version control' --program 'hg status'
			says 'view.*search' --program 'git grep'; says 'view' --pid $$; says 'stored.*raw-for' --program 'python3 gen.py'
			printf 'a:\n\tutf8fs status --pid $$$$ .' > m; make -sf m | grep -q 'stored.*under make'`, "--raw-for", "gen.py"),
	})
}

// The server has a bounded wait for pages on their way to the kernel. Were each open to sit it out, the loop would take minutes.
func TestWriterDoesNotWaitForAReaderOfStoredBytes(t *testing.T) {
	t.Parallel()
	tree := mounttest.Mounted(t, amongGBK(files{"a.c": "int a;\n"}), "--raw-for", "dash")
	runChecked(tree, tree.Dir, `mkfifo ../in ../out
		dash -c 'exec 3< a.c; echo > ../out; read x < ../in' & read -r < ../out; trap 'echo > ../in' EXIT
		timeout 60 bash -ec 'for _ in $(seq 100); do echo "int b;" >> a.c; : <> a.c; done'`)
	wantSides(tree, "a.c", asIs("int a;\n"+strings.Repeat("int b;\n", 100)))
}

// With this many files the kernel answers for them by itself, until a build shows itself.
func TestBuildOnALargeReadOnlyMount(t *testing.T) {
	large := maps.Clone(buildable)
	for i := range 300 {
		large[fmt.Sprintf("lib/%d.c", i)] = gbkFile.stored
	}
	compareBuilds(t, large, map[string]string{"make": builds["make"], "cmake": builds["cmake with ninja"], "raw": builds["raw"]})
}
