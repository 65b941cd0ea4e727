package fusefs_test

import (
	"os"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

// keepsMetadata saves f.c in place in several ways, and compares its metadata in the source.
const keepsMetadata = `describe() { stat -c '%a %u %g %h' "$SRC/f.c"; getfattr --absolute-names -d -m - "$SRC/f.c"; }
was=$(describe); inode=$(stat -c %i f.c)
echo 新 >> f.c; same "$(describe)" "$was"
echo '// 新增' > f.c; same "$(describe)" "$was"
same "$(stat -c %i f.c)" $inode
`

func TestMetadataSurvives(t *testing.T) {
	kept := func(setUp string) scenario {
		return scenario{files: justGBK, setUp: setUp, script: keepsMetadata, want: wants{"f.c": gbkLine}}
	}
	play(t, map[string]scenario{
		"mode":                   kept("chmod 741 f.c"),
		"xattrs":                 kept("setfattr -n user.a -v 1 f.c; setfattr -n user.empty f.c"),
		"an ACL":                 kept("setfacl -m u:1234:rw,g:1235:r f.c"),
		"no ACL under a default": kept("setfacl -d -m u:1234:rwx ."),
		"hard links": {
			files: justGBK, setUp: "mkdir d; ln f.c d/twin.c; ln f.c ../outside", want: wants{"f.c": gbkLine, "d/twin.c": gbkLine},
			script: "cat d/twin.c\n" + keepsMetadata + `[ f.c -ef d/twin.c ]; cmp ../outside "$SRC/f.c"`,
		},
		"a link made in the mount": {
			files: justGBK, script: `ln f.c twin.c; echo '// 新增' > twin.c; same "$(stat -c %h f.c)" 2; rm twin.c; same "$(stat -c %h f.c)" 1`, want: wants{"f.c": gbkLine},
		},
		"times that a program sets": {
			files: amongGBK(justGBK), script: `echo 新 > ../new; touch -d @1000000000.5 ../new; cp -p ../new f.c; cp -p ../new a.c; rsync -t ../new n1.c; install -p ../new n2.c
				same "$(stat -c %.1Y {.,"$SRC"}/{f,a,n1,n2}.c | uniq)" 1000000000.5`,
		},
		"a save moves the time on": {files: justGBK, setUp: "touch -d 2001-01-01 f.c ../ref", script: `cat f.c > ../t; cat ../t > f.c; [ f.c -nt ../ref ]`},
		"changes pass through": {
			files: justGBK, want: wants{"f.c": gbkFile},
			script: `chmod 640 f.c; setfattr -n user.a -v 1 f.c; setfacl -m u:1234:r f.c; same "$(xattr user.a "$SRC/f.c")" 1; getfacl -n "$SRC/f.c" | grep -q 1234
				getfacl -n f.c | grep -q 1234; setfattr -x user.a f.c; refused 'xattr user.a f.c'; refused 'setfattr -n user.utf8fs.encoding -v big5 f.c'`,
		},
		"sed keeps an ACL": {files: justGBK, setUp: "setfacl -m u:1234:rw f.c", script: `sed -i s/80/90/ f.c; getfacl -n "$SRC/f.c" | grep -q 1234`},
		"a new file under a default ACL": {
			setUp: "setfacl -d -m u:1234:rwx .; touch ref", script: `touch new; same "$(getfacl -cn "$SRC/new")" "$(getfacl -cn "$SRC/ref")"`,
		},
		"the longest name": {
			setUp: `printf '\ufeffa\n' > $(printf %0255d 0)`, script: `echo é > 0*; printf '\ufeffé\n' | cmp - "$SRC"/0*`,
		},
		"a listing agrees on inode numbers": {
			files: amongGBK(justGBK), script: "ls; echo a > f.c; sed -i 1d n1.c; " + python("for e in os.scandir('.'): assert e.inode() == e.stat().st_ino, e.name"),
		},
		"links of two kinds": {
			files: justGBK, setUp: "ln f.c twin.md", script: "cat twin.md; echo 状态 > f.c", want: wants{"twin.md": inGBK("状态\n"), "f.c": inGBK("状态\n")},
		},
	})
}

func TestPermissions(t *testing.T) {
	t.Parallel()
	mounttest.Unprivileged(t, func(t *testing.T) {
		playEach(t, map[string]scenario{
			"a folder that cannot be written": {
				files: files{"d/f.c": gbkFile.stored}, setUp: "chmod 555 d", want: wants{"d/f.c": gbkLine}, refusal: "unmappable",
				script: `refused 'echo ✅ > d/f.c'; echo 新 > d/f.c; utf8fs undo d/f.c; echo '// 新增' > d/f.c; fails_with denied 'touch d/new'`,
			},
			"a file that cannot be written": {
				files: justGBK, setUp: "chmod 444 f.c", want: wants{"f.c": gbkFile.with("80", "90")},
				script: `[ ! -w f.c ]; fails_with denied 'echo a > f.c'; fails_with denied 'truncate -s 0 f.c'; sed -i s/80/90/ f.c; same "$(stat -c %a f.c)" 444`,
			},
			"copies of read-only files": {
				files: justGBK, setUp: "chmod 444 f.c; setfattr -n user.a ../src", script: "cp -p f.c a.c; rsync -a f.c b.c; echo '// 新增' > ../new; install -m 400 ../new f.c",
				want: wants{"a.c": gbkFile, "b.c": gbkFile, "f.c": gbkLine},
			},
			"a refused save of a read-only file": {
				files: justGBK, setUp: "chmod 444 f.c", want: wants{"f.c": gbkFile}, refusal: "unmappable",
				script: `echo ✅ > ../new; chmod 444 ../new; refused 'sed -i.bak s/80/✅/ f.c'; refused 'cp -f ../new f.c'; refused 'mv -f ../new f.c'`,
			},
			"a file that cannot be read": {
				files: justGBK, script: `cat f.c; chmod 0 f.c; ls -l; fails_with denied 'cat f.c'; chmod 644 f.c`, want: wants{"f.c": gbkFile},
			},
			"a file that can only be written": {
				files: justGBK, setUp: "chmod 200 f.c",
				script: `fails_with denied "echo 新增 >> f.c"; chmod 644 f.c`, want: wants{"f.c": gbkFile}, refusal: "unreadable",
			},
			"a folder that cannot be listed": {files: files{"d/f.c": gbkFile.stored}, setUp: "chmod 311 d", script: "fails_with denied 'ls d'; sed -i s/80/90/ d/f.c; echo >> d/f.c", want: wants{"d/f.c": gbkFile.with("80", "90").plus(inGBK("\n"))}},
			"a folder that is closed later":  {files: files{"d/f.c": gbkFile.stored}, script: "cat d/f.c; ls d; chmod 0 d; fails_with denied 'cat d/f.c'; fails_with denied 'ls d'; chmod 755 d"},
			"made with no permissions": {
				files: amongGBK(nil), script: python("os.write(os.open('a.c', os.O_WRONLY | os.O_CREAT, 0), '// 新增\\n'.encode())") + "chmod 644 a.c", want: wants{"a.c": gbkLine},
			},
			"metadata": {files: justGBK, setUp: "setfattr -n user.a -v 1 f.c; setfacl -m u:1234:rw f.c", script: keepsMetadata, want: wants{"f.c": gbkLine}},
		})
	})
}

func TestOtherUsers(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can act as other users")
	}
	const as = `as() { setpriv --reuid=1234 --regid=1235 --clear-groups bash -c "$1"; }; `
	other := []string{"--allow-other"}
	play(t, map[string]scenario{
		"the owner survives":  {files: justGBK, setUp: "chown 1234:1235 f.c; chmod 6750 f.c", script: keepsMetadata, want: wants{"f.c": gbkLine}},
		"kept out by default": {files: justGBK, script: as + `fails_with denied 'as "cat $MNT/f.c"'`},
		"permissions hold": {
			files: files{"f.c": gbkFile.stored, "secret.c": gbkFile.stored, "d/f.c": gbkFile.stored}, flags: other, setUp: "chmod 600 secret.c; chmod 700 d",
			script: as + `cat secret.c d/f.c; as 'grep -q 读取 f.c'
				for c in 'cat secret.c' 'cat d/f.c' 'ls d' 'echo >> f.c' 'rm -f f.c' 'touch new' 'chmod 777 f.c' 'mv f.c g.c' 'setfattr -n user.a f.c'; do refused "as '$c'"; done`,
			want: wants{"f.c": gbkFile},
		},
		"ACLs hold": {
			files: files{"f.c": gbkFile.stored, "no.c": gbkFile.stored}, flags: other, setUp: "setfacl -m u:1234:rw f.c; setfacl -m u:1234:- no.c",
			script: as + `as "echo '// 新增' > f.c"; refused "as 'cat no.c'"; same "$(stat -c %u "$SRC/f.c")" 0`, want: wants{"f.c": gbkLine},
		},
		"new files are their creator's": {
			files: amongGBK(nil), flags: other, setUp: "chmod 777 .; chown 1234:1235 n?.c; mkdir -m 2777 shared; chgrp 77 shared", want: wants{"a.c": gbkLine},
			script: as + `as "echo '// 新增' > a.c; mkdir d; ln -s a.c l; mkfifo p; cp a.c b.c; sed -i 1d n1.c; sed -i.bak 1d n2.c; echo a > n3.c; install a.c n4.c; touch shared/s"
				cd "$SRC"; same "$(stat -c %u:%g a.c b.c d l p n?.c | uniq)" 1234:1235; same "$(stat -c %u:%g shared/s)" 1234:77`,
		},
		"a write clears set-id bits": {
			files: justGBK, flags: other, setUp: "chmod 6777 f.c", script: as + `as 'echo a >> f.c'; same "$(stat -c %a "$SRC/f.c")" 777`,
		},
		"a sticky folder": {files: justGBK, flags: other, setUp: "chmod 1777 .", script: as + `refused "as 'rm -f f.c'"; refused "as 'sed -i 1d f.c'"`, want: wants{"f.c": gbkFile}},
		"another user's git": {
			files: justGBK, flags: other, setUp: "git init -q; git add .; git commit -qm one; chown -R 1234:1235 .",
			script: as + `cat f.c; same "$(as 'git status --short')" ''`,
		},
	})
}

// The server must stay inside the source whatever becomes of a folder that it knows.
func TestFolderSwappedForASymlink(t *testing.T) {
	const swap = `mv "$SRC/d" "$SRC/was"; ln -s "$HOME/outside" "$SRC/d"; `
	const untouched = `; same "$(ls -A "$HOME/outside")" f.c; same "$(stat -c %a "$HOME/outside/f.c"; cat "$HOME/outside/f.c")" $'644\noutside'`
	scenarios := map[string]scenario{}
	for name, attempt := range map[string]string{
		"create":  "touch new; mkdir dir; ln -s a link; mkfifo pipe",
		"write":   "echo a >> f.c; echo a > f.c; truncate -s 0 f.c; chmod 600 f.c",
		"remove":  "mv f.c g.c; rm f.c",
		"read":    `{ cat f.c; ls; } | grep outside > "$HOME/outside/leak" || rm "$HOME/outside/leak"`,
		"pending": "echo 新 >&3; exec 3>&-",
	} {
		scenarios[name] = scenario{
			files: files{"d/f.c": gbkFile.stored}, setUp: "mkdir ../outside; echo outside > ../outside/f.c",
			script: "cd d; exec 3>> f.c; " + swap + "(trap - ERR; set +e; " + attempt + ") 2> /dev/null || true" + untouched,
		}
	}
	play(t, scenarios)
}
