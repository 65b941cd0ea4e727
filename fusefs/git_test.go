package fusefs_test

import (
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
	"github.com/utf8fs/utf8fs/records"
)

var project = files{
	"f.c": gbkFile.stored, "d/j.c": sjisFile.stored, "w.rc": inForm("utf-16le,bom,crlf", "limit = 80\n").stored,
	"ascii.c": "int limit = 80;\n", "crlf.txt": "limit = 80\r\n", "u.md": "✅ 80\n", "a.bin": "\x00\r\n80",
	"long.c": gbkFile.stored + strings.Repeat("int x;\r\n", 20) + gbkFile.stored, "a.py": "# coding: gbk\n# \xb2\xce\xca\xfd 80\n",
}

// dailyGit prints all that it finds. Its edits are ASCII, so they give the same bytes on a plain folder.
const dailyGit = `export GIT_AUTHOR_DATE='2020-01-01 0:00Z' GIT_COMMITTER_DATE='2020-01-01 0:00Z' GIT_EDITOR=true LC_ALL=C
git config --global protocol.file.allow always; git config --global core.autocrlf $AUTOCRLF; git config --global core.safecrlf false
edit() { e=$1; shift; sed -i "$e" "$@"; }
overwrite() { sed "$1" $2 > "$HOME/new"; cat "$HOME/new" > $2; }
step() { echo "== $1"; cat f.c ascii.c d/* > /dev/null 2>&1 || true; eval "$1" > /dev/null 2>&1 || echo "exit $?"
	git status --porcelain; git diff --numstat; git ls-files -s | cksum; git for-each-ref --format='%(refname) %(objectname)'
	(cd "$SRC"; git --no-optional-locks diff-files --name-only; find . -name .git -prune -o -type f -exec cksum {} + | sort); }
step 'git init -b main && git add -A && git commit -m one'
step 'edit s/80/81/ f.c d/j.c ascii.c crlf.txt u.md a.py && git add f.c'
step 'git commit -am two && git branch side'
step 'overwrite s/81/8200/ f.c && git stash'
step 'git stash pop'
step 'git commit -am three && git checkout side && overwrite s/81/83/ f.c && edit s/81/83/ d/j.c && git commit -am four'
step 'git merge main'
step 'edit "/^[<=>]\{7\}/d" f.c && git commit -am merged'
step 'git reset --hard HEAD~ && git rebase main'
step 'git checkout --theirs f.c && git add f.c && git rebase --continue'
step 'edit s/80/85/ long.c && printf "y\nn\n" | git add -p'
step 'git commit -m half && printf "y\n" | git stash -p'
step 'git stash pop && edit s/state/other/ long.c && printf "y\n" | git checkout -p'
step 'edit s/close/shut/ long.c && git add long.c && printf "n\ny\n" | git reset -p'
step 'git commit -am five && git revert HEAD && git cherry-pick HEAD~'
step 'git mv f.c g.c && git mv d e && git commit -m moved'
step 'git checkout main && cp f.c junk.c && git add -N junk.c'
step 'git rm -f junk.c && cp -r d junk && git clean -fd && git gc'
step 'rm f.c w.rc && git restore . && git rm --cached a.py && git add a.py'
step 'git worktree add tree side && edit s/83/86/ tree/g.c && git -C tree commit -am linked'
step 'git worktree remove tree && git clone . copy && edit s/8200/87/ copy/f.c && git -C copy commit -am cloned && git pull copy main'
step 'git submodule add ./copy sub && edit s/87/88/ sub/f.c && git -C sub commit -am inner && git add sub && git commit -m sub'
step 'git submodule deinit -f sub && git submodule update --init && git fsck'
`

func TestGitDoesWhatItDoesInTheSource(t *testing.T) {
	t.Parallel()
	compareGit(t, "true")
}

func TestGitDoesSoForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	mounttest.Unprivileged(t, func(t *testing.T) { compareGit(t, "false") })
}

func compareGit(t *testing.T, settings ...string) {
	for _, autocrlf := range settings {
		t.Run("autocrlf="+autocrlf, func(t *testing.T) {
			t.Parallel()
			plain, mounted := mounttest.New(t, project), mounttest.Mounted(t, project)
			script := "AUTOCRLF=" + autocrlf + "\n" + dailyGit
			want, got := plain.Run(plain.Source, script), mounted.Sh(script)
			if conflicts := strings.Count(want, "\nexit "); conflicts != 2 {
				t.Errorf("only the merge and the rebase should fail:\n%s", want)
			}
			if got != want {
				t.Errorf("%.3000s", udiff.Unified("plain", "mount", want, got))
			}
			wantRefusal(mounted, "")
		})
	}
}

const (
	committed = "git init -q; git add -A; git commit -qm one"
	// gitChecks defines clean, which holds on both sides, and stores, which compares a blob with the source.
	gitChecks = `clean() { same "$(git status --short; git -C "$SRC" diff-files --name-only)" ''; }
stores() { git cat-file blob "HEAD:$1" | cmp - "$SRC/$1"; }
`
)

func inRepository(script string, want wants) scenario {
	return scenario{files: project, setUp: committed, script: gitChecks + script, want: want}
}

func TestGit(t *testing.T) {
	edited := wants{"f.c": gbkFile.plus(gbkLine)}
	readOnly := inRepository(`for _ in 1 2; do grep -q 读取 f.c; ls -lR; clean; same "$(git hash-object f.c)" "$(git rev-parse HEAD:f.c)"; done`, nil)
	readOnly.flags = []string{"--read-only"}
	play(t, map[string]scenario{
		"read-only": readOnly,
		"the index stays valid": inRepository(`sleep 0.02; for save in "echo '// 新增' >> f.c" 'echo 表 > d/j.c' 'echo 表 >> ascii.c' 'sed -i 1d long.c'; do
			eval "$save"; git commit -qam next --allow-empty; clean; done`, edited),
		"plumbing trusts the index": inRepository(`ls -lR > /dev/null; grep -rq x *; git diff-files --quiet; git diff-index --quiet HEAD`, nil),
		"from outside the mount": inRepository(`cd /; for c in 'status -s' diff 'diff HEAD' 'ls-files -m' 'stash list'; do cat "$MNT"/*.c > /dev/null
			same "$(git -C "$MNT" $c)" ''; done; same "$(git hash-object "$MNT/f.c")" "$(git hash-object "$SRC/f.c")"`, nil),
		"no-index": inRepository(`cat f.c > /dev/null; git diff --no-index --exit-code f.c "$SRC/f.c"`, nil),
		"no-index from outside is refused once": {
			files: justGBK, refusal: records.GitLate,
			script: `cat f.c; cd /; compare() { git diff --no-index --exit-code "$MNT/f.c" "$SRC/f.c"; }; fails_with 'Input/output error' compare; compare`,
		},
		"grep": inRepository(`same "$(git grep -l 通信; git -C d --no-pager grep -c 通信)" $'d/j.c\nj.c:1'; git status; git grep -q 通信`, nil),
		"a hook gets the view": inRepository(`printf '#!/bin/sh\ngrep -q 读取 f.c && sed -i s/80/90/ f.c && git add f.c\n' > .git/hooks/pre-commit
			chmod +x .git/hooks/*; git commit -q --allow-empty -m two; clean; stores f.c`, wants{"f.c": gbkFile.with("80", "90")}),
		"a file that is held open": inRepository(`exec 3< f.c 4>> d/j.c; read -r <&3; clean; echo 表 >&4; git commit -qam two; stores d/j.c
			read -r line <&3; [[ $line = *读取* ]]`, nil),
		"nothing in .git is converted": inRepository(`cp "$SRC/f.c" .git/x.c; printf 'a\r\n' >> .git/x.c; cmp .git/x.c "$SRC/.git/x.c"; cp f.c .git/y.c; cmp f.c "$SRC/.git/y.c"
			git commit -q --allow-empty -m '新增 ✅'; grep -q ✅ .git/COMMIT_EDITMSG`, nil),
		"what git writes is detected afresh": inRepository(`cp "$SRC/d/j.c" "$SRC/f.c"; git commit -qam two; git checkout -q HEAD~; echo 状态 > f.c; git checkout -qf -`, wants{"f.c": sjisFile}),
		"show replaces a file":               inRepository("git show HEAD:d/j.c > f.c; git show HEAD:f.c > u.md; git show HEAD:u.md > d/j.c", wants{"f.c": sjisFile, "u.md": gbkFile, "d/j.c": asIs("✅ 80\n")}),
		"show makes a file":                  inRepository("git show HEAD:crlf.txt > a.c; git show HEAD:u.md > b.c; git show HEAD:w.rc > t; mv t f.c", wants{"a.c": inGBK("limit = 80\n"), "b.c": asIs("✅ 80\n"), "f.c": inForm("utf-16le,bom,crlf", "limit = 80\n")}),
		"show replaces with ASCII":           inRepository("git show HEAD:crlf.txt > ascii.c; git show HEAD:ascii.c > f.c", wants{"ascii.c": inGBK("limit = 80\n"), "f.c": asIs("int limit = 80;\n")}),
		"log appends text":                   inRepository("git commit -q --allow-empty -m '// 新增'; git log -1 --format=%s >> f.c", edited),
		"log is part of a text": inRepository("git commit -q --allow-empty -m '// 新增'; { git log -1 --format=%s; echo 一; } > f.c; { echo 一; git log -1 --format=%s; } > long.c",
			wants{"f.c": gbkLine.plus(inGBK("一\n")), "long.c": inGBK("一\n").plus(gbkLine)}),
		"its own diff applies":                          inRepository(`echo '// 新增' >> f.c; git diff > ../p; git checkout -q f.c; git apply --whitespace=nowarn ../p`, edited),
		"its own diff applies from a file in the mount": inRepository(`echo '// 新增' >> f.c; git diff > p.patch; git checkout -q f.c; git apply --whitespace=nowarn p.patch`, edited),
		"archive": inRepository(`git archive HEAD > a.tar; mkdir ../out; tar -xf a.tar -C ../out; cmp ../out/f.c "$SRC/f.c"`, nil),
		"the git dir elsewhere": {
			files: project, setUp: "git init -q --separate-git-dir ../repo; git add -A; git commit -qm one", want: edited,
			script: gitChecks + "ls -lR; clean; echo '// 新增' >> f.c; git commit -qam two; stores f.c; clean",
		},
		"a bare repository with a work tree": {
			files: project, want: edited,
			script: gitChecks + `git init -q --bare ../repo; export GIT_DIR=$HOME/repo GIT_WORK_TREE=$MNT; cat f.c; git add -A; git commit -qm one; stores f.c
				echo '// 新增' >> f.c; cat f.c; cd /; same "$(git diff --numstat)" $'1\t0\tf.c'; git commit -qam two; stores f.c`,
		},
		"nested repositories": {
			files: files{"a/f.c": gbkFile.stored, "a/b/f.c": sjisFile.stored}, setUp: "cd a/b; " + committed + "; cd ..; echo b > .gitignore; " + committed,
			script: `for d in a a/b; do ls -lR; cat $d/f.c; same "$(git -C $d status -s)" ''; (cd $d; echo 表 >> f.c; git commit -qam two; git show HEAD:f.c | cmp - "$SRC/$d/f.c"); done`,
		},
		"nested, read-only": {
			files: files{"a/f.c": gbkFile.stored}, setUp: "cd a; " + committed + "; touch f.c", flags: []string{"--read-only"},
			script: `cd a; for _ in 1 2; do grep -q 读取 f.c; same "$(git status -s; git diff)" ''; same "$(git hash-object f.c)" "$(git rev-parse HEAD:f.c)"; done`,
		},
		"read-only, with no repository": {
			files: project, flags: []string{"--read-only"},
			script: `grep -q 读取 f.c; [ ! -e .git ]; id=$(git hash-object "$SRC/f.c")
				same "$(git hash-object f.c || echo "$id")" "$id"; soon "git hash-object f.c | grep -q $id"; grep -q 读取 f.c`,
		},
		"legacy names": {
			files: japaneseNames, setUp: `ln -s "$(echo 資料/説明書.txt | iconv -t cp932)" link; ` + committed,
			script: gitChecks + `ls -R; clean; echo 表 >> 資料/ソ*; echo a > 資料/追加.txt; git add -A; git commit -qm two; clean
				same "$(git ls-files)" "$(git -C "$SRC" ls-files)"; git rm -qr .; same "$(ls)" ''; git checkout -q HEAD~ -- .; grep -q 通信 資料/ソ*; cat link`,
		},
		"inside a folder with a legacy name": {
			files: japaneseNames, setUp: committed,
			script: gitChecks + `cd 資料; clean; echo 表 >> ソ*; git commit -qam two; clean`,
		},
		"grep with legacy names": {files: japaneseNames, setUp: committed, script: "git grep -q 通信"},
		"svn": {
			files: project, want: edited,
			setUp: `svnadmin create ../repo; svn -q checkout "file://$HOME/repo" .; svn -q add *; svn -q commit -m one; touch f.c`,
			script: `grep -rq x *; same "$(svn status)" ''; echo '// 新增' >> f.c; svn -q commit -m two; svn cat f.c | cmp - "$SRC/f.c"
				sed -i 1d f.c; svn -q revert f.c; svn -q update -r 1; refused 'grep -q 新增 f.c'; svn -q update; same "$(svn status "$SRC")" ''`,
		},
		"the executable decides": inRepository(`cp /bin/cat ../git-cat; ln -s /bin/cat ../git; printf '#!/bin/sh\ncat "$@"' > ../svn; chmod +x ../svn
			../git-cat f.c | cmp - "$SRC/f.c"; ../git f.c | cmp - f.c; ../svn f.c | cmp - f.c`, nil),
		"in a sandbox": inRepository(`bwrap --ro-bind / / --bind "$MNT" "$MNT" --dev /dev --unshare-all --proc /proc bash -ec "
			grep -q 读取 f.c; git diff --exit-code; echo '// 新增' >> f.c; git commit -qam two"; stores f.c`, edited),
		"an edit straight after a checkout":  inRepository(`for _ in 1 2 3; do echo a > f.c; git checkout -q f.c; echo '// 新增' >> f.c; done; same "$(git diff --numstat)" $'1\t0\tf.c'`, edited),
		"a checkout under an open file":      inRepository(`echo a > f.c; exec 3>> f.c 4< f.c; git checkout -q f.c; echo b >&3; exec 3>&-; clean`, wants{"f.c": gbkFile}),
		"a same-size edit is seen":           inRepository(`for n in 81 82 83; do sed "s/8[0-9]/$n/" f.c > ../t; cat ../t > f.c; git commit -qam $n; stores f.c; done`, nil),
		"merge-file writes in place":         inRepository(`cp f.c base; cp f.c theirs; echo '// 新增' >> theirs; git merge-file f.c base theirs`, edited),
		"show with a stream on another file": inRepository(`git hash-object --stdin < f.c > ../id; same "$(cat ../id)" "$(cat f.c | git hash-object --stdin)"`, nil),
		"show replaces a large file":         inRepository(`for _ in $(seq 13); do cat "$SRC/f.c" "$SRC/f.c" > ../t; cp ../t "$SRC/f.c"; done; git commit -qam two; git show HEAD:f.c > d/j.c; cmp ../t "$SRC/d/j.c"`, nil),
		"grep under an alias":                inRepository(`git -c alias.find=grep find -q 通信`, nil),
		"working-tree-encoding": {
			files: files{"f.c": sjisFile.stored, ".gitattributes": "*.c working-tree-encoding=CP932\n"}, setUp: committed, want: wants{"f.c": sjisFile.plus(inSJIS("表\n"))},
			script: gitChecks + "clean; echo 表 >> f.c; git commit -qam two; git show HEAD:f.c | grep -q 通信; rm f.c; git checkout -q f.c",
		},
		"an ignore file with CRLF": inRepository(`printf '*.o\r\n' > "$SRC/.gitignore"; echo '*.x' >> .gitignore; touch a.o a.x; same "$(git status -s)" '?? .gitignore'`, nil),
		"read-only, with the repository elsewhere": {
			files: project, flags: []string{"--read-only"}, setUp: "git init -q --bare ../repo; git --git-dir ../repo --work-tree . add -A; touch *.c",
			script: `export GIT_DIR=$HOME/repo GIT_WORK_TREE=$MNT; for _ in 1 2; do grep -q 读取 f.c; git diff --exit-code; same "$(git hash-object f.c)" "$(git rev-parse :f.c)"; done`,
		},
		"read-only, with legacy names": {
			files: japaneseNames, flags: []string{"--read-only"}, setUp: committed, script: gitChecks + "for _ in 1 2; do ls -R; grep -rq 通信 資料; clean; done",
		},
		"a legacy name as an argument": {
			files: japaneseNames, setUp: committed,
			script: gitChecks + `echo 表 >> 資料/ソ*; git add "$(echo 資料/ソ* | iconv -t cp932)"; git commit -qm two; clean
				echo 表 >> 資料/ソ*; git add 資料/ソ* 2> /dev/null || true; same "$(git ls-files | wc -l)" 3`,
		},
		"clean and stash with legacy names": {
			files: japaneseNames, setUp: committed,
			script: gitChecks + `mkdir 新規; echo a > 新規/予定; git stash -qu; [ ! -e 新規 ]; git stash pop -q; cat 新規/予定; git clean -qfd; [ ! -e 新規 ]; same "$(ls | xargs)" '写真 資料'`,
		},
		"a mode change": inRepository(`cat f.c; chmod +x f.c; same "$(git diff --summary)" ' mode change 100644 => 100755 f.c'; git checkout -q f.c; [ ! -x f.c ]`, nil),
	})
}
