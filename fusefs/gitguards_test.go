package fusefs_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

func TestGitGuards(t *testing.T) {
	legacy := inForm("gbk", "int a;\nint b;\nint c;\nint d;\n"+mounttest.Chinese)
	source := amongGBK(files{"g.c": legacy.stored, "a.md": "a\n", "z.md": "z\n", "ascii.c": "int a;\nint b;\n", "secret.c": gbkFile.stored})
	patch := func(name, line string) string {
		return "--- a/" + name + "\n+++ b/" + name + "\n@@ -1,2 +1,3 @@\n int a;\n+" + line + "\n int b;\n"
	}
	other := func(name string) string {
		return "--- a/" + name + ".md\n+++ b/" + name + ".md\n@@ -1 +1 @@\n-" + name + "\n+✅\n"
	}
	guarded := func(diff, script string, refusal records.Reason, want wants) scenario {
		all := maps.Clone(source)
		all["../p"] = diff
		return scenario{files: all, setUp: committed, script: gitChecks + script, refusal: refusal, want: want}
	}
	added := func(line string) sides {
		return inForm("gbk", strings.Replace(legacy.view, "int b", line+"\nint b", 1))
	}
	const sandbox = `sandbox() { bwrap --dev-bind / / "$@"; }; `
	play(t, map[string]scenario{
		"apply": guarded(patch("g.c", "// 新增"), `refused 'git apply ../p'; utf8fs log . | grep -q 'patch -p1'; same "$(git status -s)" ''; patch -sp1 < ../p`,
			records.GitApply, wants{"g.c": added("// 新增")}),
		"apply, several files": guarded(other("a")+patch("g.c", "// 新增")+other("z"), `refused 'git apply ../p'; same "$(git status -s)" ''`,
			records.GitApply, wants{"g.c": legacy, "a.md": asIs("a\n"), "z.md": asIs("z\n")}),
		"apply --index": guarded(patch("g.c", "// café"), `git status; refused 'git apply --index ../p'; same "$(git status -s)" ''`, records.GitApply, wants{"g.c": legacy}),
		"apply ASCII":   guarded(patch("g.c", "int z;")+other("z"), "git apply ../p", "", wants{"g.c": added("int z;"), "z.md": asIs("✅\n")}),
		"apply to an ASCII file among legacy ones": guarded(patch("ascii.c", "// 新增"), "git apply ../p", "", wants{"ascii.c": asIs("int a;\n// 新增\nint b;\n")}),
		"index.lock": guarded("", `git worktree add -q tree; for d in .git .git/worktrees/tree; do refused "touch $d/index.lock"; refused "mkdir $d/index.lock"; done
			touch .git/t; refused 'mv .git/t .git/index.lock'; refused 'ln .git/t .git/index.lock'; touch index.lock "$SRC/.git/index.lock"; rm .git/index.lock; git add index.lock`,
			records.GitIndex, nil),
		"a mask stays": guarded("", sandbox+`cat secret.c; touch secret.c
			same "$(sandbox --dev-bind /dev/null "$MNT/secret.c" sh -c 'git status >/dev/null 2>&1; git diff >/dev/null 2>&1; cat secret.c')" ''`, "", nil),
		"a mask stays when git runs outside": guarded("", sandbox+`mkfifo ../in ../out; touch secret.c
			sandbox --dev-bind /dev/null "$MNT/secret.c" sh -c 'echo > ../out; read x < ../in; cat secret.c' > ../seen &
			read -r < ../out; sleep 2.1; git diff --exit-code; echo > ../in; wait $!; same "$(cat ../seen)" ''; soon 'grep -q 读取 secret.c'; echo '// 新增' >> secret.c`,
			"", wants{"secret.c": gbkFile.plus(gbkLine)}),
		"a read-only bind stays": guarded("", sandbox+`touch secret.c
			refused "sandbox --ro-bind $MNT/secret.c $MNT/secret.c sh -c 'git status; git diff; echo a >> secret.c'"; soon 'grep -q 读取 secret.c'`, "", nil),
		"a guard on .git stays": guarded("", sandbox+`refused "sandbox --ro-bind $MNT/.git $MNT/.git sh -c 'git status; echo a >> g.c; git diff; touch .git/x'"
			sandbox --ro-bind "$MNT/.git" "$MNT/.git" sh -c 'test "$(git status -s)" = " M g.c" && grep -q 读取 g.c'`, "", nil),
		"another sandbox's mask stays": guarded("", `touch secret.c
			same "$(unshare -rm sh -c 'mount --bind /dev/null secret.c; git status >/dev/null 2>&1; git hash-object secret.c >/dev/null; cat secret.c')" ''`, "", nil),
		"a bound file is never written wrongly": guarded("", sandbox+`mkfifo ../in ../out; touch secret.c
			sandbox --dev-bind /dev/null "$MNT/secret.c" sh -c 'echo > ../out; read x < ../in' &
			read -r < ../out; git diff --exit-code; cat secret.c > ../seen
			if ! grep -q 读取 ../seen; then refused 'cat ../seen > secret.c'; refused 'echo a >> secret.c'; fi; echo > ../in; wait; soon 'grep -q 读取 secret.c'`,
			records.Sandboxed, wants{"secret.c": gbkFile}),
		"apply under an alias": guarded(patch("g.c", "// 新增"), `refused 'git -c alias.take=apply take < ../p'`, records.GitApply, wants{"g.c": legacy}),
		"apply with a rename": guarded("diff --git a/g.c b/h.c\nrename from g.c\nrename to h.c\n"+strings.Replace(patch("g.c", "// 新增"), "b/g.c", "b/h.c", 1),
			`refused 'git apply ../p'`, records.GitApply, wants{"g.c": legacy}),
		"apply from a sub-folder": guarded(patch("g.c", "// 新增"), `cd /; refused 'git -C "$MNT" apply --reject "$HOME/p"'`, records.GitApply, wants{"g.c": legacy}),
		"am":                      guarded("From: a <a@example.com>\nSubject: two\n\n---\n"+patch("g.c", "// 新增"), `refused 'git am ../p'; git am --abort; same "$(git status -s)" ''`, records.GitApply, wants{"g.c": legacy}),
		"apply makes a file":      guarded("--- /dev/null\n+++ b/new.md\n@@ -0,0 +1 @@\n+✅\n", "git apply ../p", "", wants{"new.md": asIs("✅\n")}),
		"a refused apply leaves no new file": guarded("--- /dev/null\n+++ b/new.md\n@@ -0,0 +1 @@\n+✅\n"+patch("g.c", "// 新增"),
			`refused 'git apply ../p'; same "$(git status -s)" ''`, records.GitApply, wants{"g.c": legacy}),
		"a mask outlasts changes": guarded("", sandbox+`mkfifo ../in ../out
			sandbox --dev-bind /dev/null "$MNT/secret.c" --ro-bind "$MNT/.git" "$MNT/.git" sh -c 'echo > ../out; read x < ../in; cat secret.c; touch .git/x 2>/dev/null; ls .git/x 2>/dev/null; true' > ../seen &
			read -r < ../out; echo 新 > secret.c; cat n1.c > "$SRC/secret.c"; cat secret.c; cp "$SRC/n1.c" "$SRC/secret.c"; utf8fs pin secret.c gb18030; utf8fs replace 80 90 secret.c
			git -C "$SRC" commit -qam two; git status; git gc -q; echo > ../in; wait $!; same "$(cat ../seen)" ''`, "", nil),
		"git commits the stored bytes of a bound file": guarded("", sandbox+`echo '// 新增' >> secret.c
			sandbox --ro-bind "$MNT/secret.c" "$MNT/secret.c" git commit -qam two; stores secret.c`, "", nil),
	})
}
