package codec

import (
	"fmt"
	"strings"
	"testing"
)

// An edit beside a label, however it harms the declaration, leaves the stored
// spelling. Writing the old text again, as an editor's undo does, or taking the
// edit out of what reads back, gives the old bytes.
func TestEditsAroundALabelAreReversible(t *testing.T) {
	const viewLabel = "utf-8"
	const body = "名 = text.decode('utf-8')\n文 = 1\n"
	insertions := []string{"\n", "x\n", "x\ny\n", "<!-- ", "\"", " ", "中", strings.Repeat("a long line\n", 900)}
	for seed := range 1500 {
		d := newDice(seed)
		f := mustForm(t, pick(d, []string{"gbk", "gbk,crlf", "gb18030,cr"}))
		syntax, spelling := pick(d, commonSyntaxes), pick(d, []string{"GB2312", "gb2312", "utf-8"})
		left, right, _ := strings.Cut(declarations[syntax]+body, "LABEL")
		disk := func(text string) string { return string(mustEncode(t, f.asStored(), text)) }
		harm := func(text string) string {
			at := d.IntN(len(declarations[syntax]) - len("LABEL"))
			if at = min(at, len(left)-1); text == right {
				at = 1 + d.IntN(strings.Index(right, "名"))
			}
			return text[:at] + pick(d, insertions) + text[at:]
		}
		newLeft, newRight := left, right
		switch d.IntN(4) {
		case 0:
			newLeft = harm(left)
		case 1:
			newRight = harm(right)
		case 2:
			newLeft, newRight = harm(left), right+"more\n"
		case 3: // moved to the end
			start := lineStart([]byte(left))
			end := firstLineLen([]byte(right))
			newLeft, newRight = left[:start]+right[end:]+left[start:], right[:end]
		}
		f.Syntax = syntax
		what, stored := fmt.Sprint("seed ", seed), disk(left+spelling+right)
		edited := mustSplice(t, f, stored, newLeft+viewLabel+newRight)
		equal(t, what+" edited", edited, []byte(disk(newLeft+spelling+newRight)))
		for _, label := range []string{viewLabel, spelling} {
			equal(t, what+" undone", mustSplice(t, f, string(edited), left+label+right), []byte(stored))
		}
	}
}

func TestOtherTextIsNotTakenForALabel(t *testing.T) {
	f := Form{Encoding: GBK, Syntax: Python}
	const stored = "#coding=gbk\nimport os\nprint(s.encode('utf-8'))\n"
	for _, text := range []string{
		"import os\nprint(s.encode('utf-8'))\n",
		"import os\nprint(s.encode('utf-8'))\nprint(1)\n",
		"f = open(name, encoding='utf-8')\n",
		"\n\n#coding=utf-8-sig\nimport os\n",
	} {
		equal(t, "stored", mustSplice(t, f, stored, text), []byte(text))
	}
}
