package fusefs_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

// A versionControl is the commands of one system. Those but start run in the mount.
type versionControl struct {
	// start commits the source. changed lists the changed files, and diff prints the changes to f.c.
	start, changed, diff string
	// commit takes its message from the file msg.txt, which lastMessage prints again.
	commit, lastMessage string
	// show prints f.c as it was last committed, and revert gives it that content.
	show, revert string
	// patch applies the file ../p, if the system can.
	patch string
}

var versionControls = map[string]versionControl{
	"svn": {
		start:   `svnadmin create ../repo; svn -q checkout "file://$HOME/repo" .; svn -q add *; svn -q commit -m one`,
		changed: `svn status -q | cut -c9-`, diff: `svn diff`, commit: `svn -q commit -F msg.txt`, lastMessage: `svn log -r HEAD`,
		show: `svn cat f.c`, revert: `svn -q revert f.c`, patch: `svn patch --strip 1 ../p`,
	},
	"hg": {
		start:   `hg init; hg -q add; hg commit -m one`,
		changed: `hg status -mn`, diff: `hg diff`, commit: `hg commit -l msg.txt`, lastMessage: `hg log -r tip`,
		show: `hg cat -r tip f.c`, revert: `hg revert --no-backup f.c`, patch: `hg import --no-commit ../p`,
	},
	"fossil": {
		start:   `fossil init ../repo; fossil open -f ../repo; fossil add .; fossil commit --no-warnings -m one`,
		changed: `fossil changes --edited`, diff: `fossil diff -i`, commit: `fossil commit --no-warnings -M msg.txt`, lastMessage: `fossil timeline -n 1`,
		show: `fossil cat f.c`, revert: `fossil revert f.c`,
	},
	"cvs": {
		start:   `cvs -d "$HOME/repo" init; mkdir ../repo/p; cvs -Q -d "$HOME/repo" checkout -d . p; cvs -Q add *.* d; cvs -Q add d/j.c; cvs -Q commit -m one`,
		changed: `cvs -qn update | sed -n 's/^M //p'`, diff: `cvs -q diff -u f.c || true`, commit: `cvs -Q commit -F msg.txt`, lastMessage: `cvs log f.c`,
		show: `cvs -Q update -p f.c`, revert: `rm f.c; cvs -Q update f.c`,
	},
}

func TestVersionControlKeepsStoredBytes(t *testing.T) { checkVersionControls(t, versionControls) }

func checkVersionControls(t *testing.T, systems map[string]versionControl) {
	const user = "export USER=test HGUSER=test FOSSIL_HOME=$HOME JJ_USER=test JJ_EMAIL=test@example.com\n"
	source := amongGBK(files{"f.c": gbkFile.stored, "d/j.c": sjisFile.stored, "crlf.txt": "a\r\n"})
	edited := euroLine.plus(inGBK(strings.Replace(mounttest.Chinese, "读取", "重新载入", 1)))
	scenarios := map[string]scenario{}
	for name, v := range systems {
		// With new times, the system has to compare the content.
		setUp := user + v.start + "; touch -d tomorrow *.* d/j.c"
		checks := user + `changed() { grep -rq 不在 . || true; ls -lR > /dev/null; same "$(` + v.changed + `)" "$1"; }` + "\n"
		scenarios[name] = scenario{files: source, setUp: setUp, want: wants{"f.c": edited}, script: checks + `
			changed ''; sed -i s/读取/重新载入/ f.c; changed f.c
			same "$({ ` + v.diff + `; } | grep -a '^[-+]//' | iconv -f gbk | cut -c1-10)" $'-// 读取\n+// 重新'
			echo 修正了错误 > ../msg; cp n1.c msg.txt; cat ../msg > msg.txt; ` + v.commit + `; rm msg.txt
			` + v.lastMessage + ` | grep -ac 修正了错误; ` + v.show + ` | cmp - "$SRC/f.c"
			echo 新 > f.c; ` + v.revert + `; changed ''`}
		if v.patch == "" {
			continue
		}
		patched := func(line string) files {
			all := maps.Clone(source)
			all["f.c"] = inForm("gbk", "int a;\nint b;\n"+mounttest.Chinese).stored
			all["../p"] = "--- a/f.c\n+++ b/f.c\n@@ -1,2 +1,3 @@\n int a;\n+" + line + "\n int b;\n"
			return all
		}
		scenarios[name+", a patch in ASCII"] = scenario{
			files: patched("int z;"), setUp: setUp, script: checks + v.patch + "; changed f.c",
			want: wants{"f.c": inForm("gbk", "int a;\nint z;\nint b;\n"+mounttest.Chinese)},
		}
		scenarios[name+", a patch from the view"] = scenario{
			files: patched("// 新增"), setUp: setUp, script: checks + "refused '" + v.patch + "'; changed ''", refusal: records.GitApply,
			want: wants{"f.c": inForm("gbk", "int a;\nint b;\n"+mounttest.Chinese)},
		}
	}
	play(t, scenarios)
}

func TestRepositoriesAreNeverConverted(t *testing.T) {
	t.Parallel()
	source := files{}
	for _, name := range records.RepositoryNames() {
		source["a/"+name+"/f.c"] = gbkFile.stored
	}
	tree := mounttest.Mounted(t, source)
	for name, stored := range source {
		wantSides(tree, name, asIs(stored))
	}
}

// libraryCommits has a library commit an edit, which would record the view.
func libraryCommits(program string) scenario {
	return scenario{
		files: project, setUp: committed, refusal: records.ViewCommit,
		script: gitChecks + `echo '// 新增' >> f.c; head=$(git rev-parse HEAD); commit() { ` + program + `
		}; refused commit; same "$(git rev-parse HEAD; git status -s)" "$head"$'\n M f.c'; git fsck; git commit -qam two; stores f.c`,
	}
}

func TestTheViewStaysOutOfRepositories(t *testing.T) {
	const pygit2 = `/usr/bin/python3 -c 'import pygit2; r = pygit2.Repository("."); me = pygit2.Signature("t", "t@example.com")
`
	refuses := func(script string) scenario {
		s := inRepository(script+`; same "$(git status -s)" ''; git fsck`, nil)
		s.refusal = records.ViewCommit
		return s
	}
	const patch = `printf -- '--- a/g.c\n+++ b/g.c\n@@ -1,2 +1,3 @@\n int a;\n+// 新增\n int b;\n' > ../p; `
	cached := refuses(patch + `refused 'git apply --cached ../p'`)
	cached.files = files{"g.c": inForm("gbk", "int a;\nint b;\n"+mounttest.Chinese).stored}
	play(t, map[string]scenario{
		"pygit2's index": libraryCommits(pygit2 + `r.index.add("f.c"); r.create_commit("HEAD", me, me, "two", r.index.write_tree(), [r.head.target])'`),
		"pygit2's blobs": libraryCommits(pygit2 + `b = r.TreeBuilder(r.head.peel().tree); b.insert("f.c", r.create_blob(open("f.c", "rb").read()), 0o100644)
r.create_commit("HEAD", me, me, "two", b.write(), [r.head.target])'`),
		"hash-object of a pipe":        refuses(`refused 'cat f.c | git hash-object -w --stdin'`),
		"hash-object of a redirection": refuses(`refused 'git hash-object -w --stdin < f.c'`),
		"a blob that is staged later":  refuses(`(cat f.c; echo) > ../copy; set -m; refused 'git update-index --cacheinfo "100644,$(git hash-object -w ../copy),f.c"'`),
		"apply --cached":               cached,
		"hash-object of other text":    inRepository(`cat f.c > /dev/null; echo 新增 | git hash-object -w --stdin; git hash-object -w f.c`, nil),
		"copying a repository":         inRepository(`mkdir ../b; cp -r . ../b/c; cp -r ../b/c copy; git -C copy fsck; rm -r copy ../b`, nil),
		"copying one within the mount": {
			files: files{"a/f.c": gbkFile.stored}, setUp: "cd a; " + committed,
			script: `cp -r a b; rsync -a a/ c; mkdir d; tar -cC a . | tar -xC d; ` + python("shutil.copytree('a', 'e')") + `
				for d in b c d e; do same "$(git -C $d status -s)" ''; git -C $d fsck; done`,
		},
		"unpacking one": {
			files: files{"a/f.c": gbkFile.stored}, setUp: "cd a; " + committed + "; tar -cf ../../a.tar .; zip -qr ../../a.zip .",
			script: `mkdir b; tar -xf ../a.tar -C b; unzip -q ../a.zip -d c; for d in b c; do same "$(git -C $d status -s)" ''; git -C $d fsck; done`,
		},
	})
}
