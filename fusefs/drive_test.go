package fusefs_test

import (
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestSavesOnAWindowsDrive(t *testing.T) {
	t.Parallel()
	const saves = "^Test(OneHandle|SeveralHandles|Conflicts|Moves|Copies|NewFiles|Splice|Undo|MappedWrites|Refusals|AppendsReadBack)$|" +
		"^TestProgramsSave$/^(converted|absent)$"
	// These need what the drive itself lacks.
	const lacking = "TestProgramsSave/.*/O_TMPFILE|TestRefusals/xattrs|TestMoves/exchange|TestNewFiles/the_umask"
	mounttest.OnDrive(t, saves, lacking)
}

func TestOtherSpellings(t *testing.T) {
	if !mounttest.IsOnDrive() {
		t.Parallel()
		mounttest.OnDrive(t, "^TestOtherSpellings$", "")
		return
	}
	// Too short to be told from GBK.
	short := inForm("big5", "坻\n")
	pinned := func(script string) scenario {
		return scenario{files: amongGBK(files{"Dir/Name.c": short.stored}), script: script, want: wants{"Dir/Name.c": short, "dir/NAME.C": short}}
	}
	playAndRemount(t, map[string]scenario{
		"a file's pin":             pinned("utf8fs pin dir/name.c big5"),
		"a folder's pin":           pinned("utf8fs pin DIR big5"),
		"a pin made in the source": pinned(`utf8fs pin "${SRC%src}SRC/Dir/Name.c" big5`),
		"a pin replaces another":   pinned(`utf8fs pin Dir/Name.c gbk; utf8fs pin dir/name.c big5; same "$(utf8fs pin | wc -l)" 1`),
		"a pin is cleared":         {files: justGBK, script: `utf8fs pin F.C gbk; utf8fs pin --clear f.c; same "$(utf8fs pin 2> /dev/null)" ''`},
		"a pin follows a rename":   pinned(`mv Dir old; utf8fs pin OLD/name.c big5; mv old Dir`),
		"a save":                   {files: justGBK, script: `cat f.c; echo '// 新增' >> F.C; sed -i s/80/90/ F.c; cat f.c`, want: wants{"f.c": gbkFile.plus(gbkLine).with("80", "90")}},
		"a rename to another spelling": {
			files: justGBK, script: python("os.rename('f.c', 'F.c')") + `same "$(ls "$SRC" | tr A-Z a-z)" f.c; echo '// 新增' >> F.c`, want: wants{"F.c": gbkFile.plus(gbkLine)},
		},
	})
}
