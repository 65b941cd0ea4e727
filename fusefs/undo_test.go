package fusefs_test

import (
	"testing"
)

func TestUndo(t *testing.T) {
	undone := func(save string) scenario {
		return scenario{files: justGBK, script: save + "; utf8fs undo f.c", want: wants{"f.c": gbkFile}}
	}
	play(t, map[string]scenario{
		"overwrite":    undone("echo 新 > f.c"),
		"many closes":  undone("{ /bin/echo a; /bin/echo b; } > f.c"),
		"append":       undone("echo 新 >> f.c"),
		"many appends": undone("{ /bin/echo a; /bin/echo b; } >> f.c"),
		"emptied":      undone(": > f.c"),
		"rename":       undone("sed -i 1d f.c"),
		"rename aside": undone("sed -i.bak 1d f.c"),
		"unlink":       undone("echo 新 > ../new; install ../new f.c"),
		"after chmod":  undone("sed -i 1d f.c; chmod 600 f.c; touch f.c"),
		"hard link":    undone("ln f.c twin; echo 新 > f.c"),
		"after a refusal": {
			files: justGBK, script: "sed -i 1d f.c; refused '{ /bin/echo a; echo ✅; } > f.c'; utf8fs undo f.c", want: wants{"f.c": gbkFile}, refusal: "unmappable",
		},
		"the last save only": {files: justGBK, script: "sed -i s/80/90/ f.c; sed -i 1d f.c; utf8fs undo f.c", want: wants{"f.c": gbkFile.with("80", "90")}},
		"changed since": {
			files: justGBK, script: `sed -i s/80/90/ f.c; printf 'a\r\n' >> "$SRC/f.c"; refused 'utf8fs undo f.c'`, want: wants{"f.c": gbkFile.with("80", "90").plus(inGBK("a\n"))},
		},
		"forgotten":                      {files: justGBK, script: "echo '// 新增' > f.c; utf8fs undo --forget f.c; refused 'utf8fs undo f.c'", want: wants{"f.c": gbkLine}},
		"an ASCII file that gained text": {files: amongGBK(files{"f.c": "a\n"}), script: "echo 新 >> f.c; utf8fs undo f.c", want: wants{"f.c": asIs("a\n")}},
		"the form comes back too":        {files: justGBK, script: "echo 状态 > f.c; echo a > f.c; utf8fs undo f.c", want: wants{"f.c": inGBK("状态\n")}},
		"after a save of the same text":  undone("sed -i 1d f.c; sed -i s/absent// f.c"),
	})
}
