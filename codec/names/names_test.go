package names_test

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect"
	"github.com/utf8fs/utf8fs/codec/names"
)

func encode(t testing.TB, enc *codec.Encoding, texts ...string) []string {
	t.Helper()
	var stored []string
	for _, text := range texts {
		name, err := enc.Encode([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		stored = append(stored, string(name))
	}
	return stored
}

func lookup(t testing.TB, name string) *codec.Encoding {
	t.Helper()
	enc, err := codec.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	return enc
}

// views checks what holds for every folder, and returns its view names.
func views(t *testing.T, stored []string, enc *codec.Encoding) []string {
	t.Helper()
	backwards := slices.Clone(stored)
	slices.Reverse(backwards)
	f, reordered := names.NewFolder(stored, enc), names.NewFolder(backwards, enc)
	var all []string
	for _, name := range stored {
		view := f.View(name)
		if !utf8.ValidString(view) || view == "" || view == "." || view == ".." ||
			strings.ContainsAny(view, "/\x00") || len(view) > names.MaxLength || slices.Contains(all, view) {
			t.Fatalf("%q shows as %q, which is unusable or taken", name, view)
		}
		if back, ok := f.Stored(view); ok != (view != name) || ok && back != name {
			t.Fatalf("%q shows as %q, which leads to %q, %v", name, view, back, ok)
		}
		if other := reordered.View(name); other != view {
			t.Fatalf("%q shows as %q or %q, depending on order", name, view, other)
		}
		all = append(all, view)
	}
	return all
}

func TestFolderDecodes(t *testing.T) {
	for _, tc := range []struct {
		name         string
		enc          *codec.Encoding
		stored, want []string
		mostlyLegacy bool
	}{
		{"trail byte 5C", codec.ShiftJIS, append(encode(t, codec.ShiftJIS, "ソフト一覧表.txt"), "a.c"), []string{"ソフト一覧表.txt", "a.c"}, true},
		{"UTF-8 by accident", codec.GBK, encode(t, codec.GBK, "状态", "目录", "说明.txt"), []string{"状态", "目录", "说明.txt"}, true},
		{"real UTF-8", codec.GBK, append(encode(t, codec.GBK, "说明"), "测试报告", "café"), []string{"说明", "测试报告", "café"}, false},
		{"real UTF-8 among 1252", codec.Windows1252, []string{"th\xe9", "café"}, []string{"thé", "café"}, false},
		{"no legacy name", codec.GBK, []string{"״̬"}, []string{"״̬"}, false},
		{"cut character", codec.ShiftJIS, []string{"cut\x90"}, []string{"cut" + string(codec.Escape(0x90))}, true},
		{"wide encoding", codec.UTF16LE, []string{"a\xff"}, []string{"a" + string(codec.Escape(0xff))}, false},
		{"cut UTF-8", codec.ASCII, []string{"説明\xe6"}, []string{"説明" + string(codec.Escape(0xe6))}, false},
		{"over 255 bytes", codec.ShiftJIS, []string{strings.Repeat("\xb1", 255)}, []string{strings.Repeat("ｱ", 255)}, true},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := views(t, tc.stored, tc.enc); !slices.Equal(got, tc.want) {
				t.Errorf("got %q, want %q", got, tc.want)
			}
			if got := names.NewFolder(tc.stored, tc.enc).MostlyLegacy(); got != tc.mostlyLegacy {
				t.Errorf("MostlyLegacy is %v", got)
			}
		})
	}
}

func TestCollisions(t *testing.T) {
	const usual, duplicate = "\xfb\xfc.txt", "\xee\xe0.txt" // both read 髙
	got := views(t, []string{duplicate, usual}, codec.ShiftJIS)
	renamed := got[0]
	if got[1] != "髙.txt" || !strings.HasPrefix(renamed, "髙~") || path.Ext(renamed) != ".txt" {
		t.Errorf("two codes for one character show as %q", got)
	}
	if got := views(t, []string{duplicate, usual, "髙.txt"}, codec.ShiftJIS); got[0] != renamed || got[2] != "髙.txt" {
		t.Errorf("beside a UTF-8 twin they show as %q", got)
	}
	if got := views(t, []string{duplicate, usual, renamed}, codec.ShiftJIS); got[2] != renamed {
		t.Errorf("a stored name was displaced by a made-up one: %q", got)
	}
}

func TestLongNamesAreShortenedAndKeepTheirExtension(t *testing.T) {
	stem := strings.Repeat("\xb1", 400)
	for _, view := range views(t, []string{stem + "1.txt", stem + "2.txt"}, codec.ShiftJIS) {
		if !strings.HasPrefix(view, strings.Repeat("ｱ", 330)) || path.Ext(view) != ".txt" {
			t.Errorf("got %q", view)
		}
	}
}

func TestNilFolderChangesNothing(t *testing.T) {
	var f *names.Folder
	if _, ok := f.Stored("a"); ok || f.View("a") != "a" || f.Encoding() != nil || f.MostlyLegacy() {
		t.Error("a nil Folder is not the identity")
	}
}

func TestDetect(t *testing.T) {
	for _, tc := range []struct{ encoding, texts string }{
		{"shift_jis", "資料 ソフト一覧表.txt"},
		{"shift_jis", "説明書.txt"},
		{"euc-jp", "はじめに.txt 設定ファイル"},
		{"gbk", "说明.txt 源代码 状态"},
		{"big5", "說明.txt 原始碼 許功蓋"},
		{"euc-kr", "새폴더 보고서.hwp"},
		{"windows-1252", "café.txt Übersicht.doc"},
		{"windows-1251", "Документы отчёт.doc"},
		{"cp866", "Документы отчёт.doc"},
		{"cp850", "Übersicht.doc Größe.txt Verträge résumé.doc"},
	} {
		texts := strings.Fields(tc.texts)
		stored := encode(t, lookup(t, tc.encoding), texts...)
		enc := names.Detect(stored, detect.Hints{})
		if got := views(t, stored, enc); !slices.Equal(got, texts) {
			t.Errorf("%s was taken for %s: %q", tc.encoding, enc, got)
		}
	}
}

func TestDetectFollowsAFlagThatFits(t *testing.T) {
	stored := append(encode(t, codec.ShiftJIS, "説明書.txt"), "cut\x90")
	for _, flag := range []*codec.Encoding{codec.ShiftJIS, codec.GBK} {
		if got := names.Detect(stored, detect.Hints{Flag: flag}); got != flag {
			t.Errorf("got %s, want %s", got, flag)
		}
	}
	if got := names.Detect([]string{"caf\xe9.txt", "th\xe9.txt", "d\xe9j\xe0 vu"}, detect.Hints{Flag: codec.GBK}); got != codec.Windows1252 {
		t.Errorf("names that are not GBK were taken for %s", got)
	}
}

func FuzzFolder(f *testing.F) {
	f.Add("\xfb\xfc|\xee\xe0|髙|..|.||a/b|\x00|_", uint8(0))
	f.Add("\xff\xfea\x00|\x1b(B..|\xef\xbb\xbfa\x90", uint8(7))
	f.Add("\xd7\xb4\xcc\xac|状态|\xcb\xb5", uint8(5))
	f.Fuzz(func(t *testing.T, list string, pick uint8) {
		stored := slices.Compact(slices.Sorted(strings.SplitSeq(list, "|")))
		flag := codec.All()[int(pick)%len(codec.All())]
		views(t, stored, flag)

		enc := names.Detect(stored, detect.Hints{Flag: flag})
		slices.Reverse(stored)
		if other := names.Detect(stored, detect.Hints{Flag: flag}); enc == nil || enc.IsUnicode() || other != enc {
			t.Fatalf("detected %v, and %v in the other order", enc, other)
		}
	})
}

func BenchmarkFolderOf100000(b *testing.B) {
	var stored []string
	for i := range 100_000 {
		stored = append(stored, encode(b, codec.ShiftJIS, fmt.Sprint("報告書", i, ".txt"))...)
	}
	for b.Loop() {
		names.NewFolder(stored, names.Detect(stored, detect.Hints{}))
	}
}
