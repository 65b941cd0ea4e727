package zip_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/zip"
)

var kinds = archive.Kinds{&zip.Kind}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(zipped []byte, passwords ...string) (*archive.FS, error) {
	return archivetest.Open(zipped, "a", archive.Options{Kinds: kinds, Passwords: passwords})
}

func wantFile(t *testing.T, zipped, want []byte, passwords ...string) {
	t.Helper()
	a, err := open(zipped, passwords...)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(a, "f"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("read %d bytes of %d: %v", len(got), len(want), err)
	}
}

var small = archivetest.File{Name: "f", Data: archivetest.Text(3000)}

func TestStubsAndPadding(t *testing.T) {
	for name, script := range map[string]string{
		"a stub":                  "zip -q a.zip f; cat f a.zip",
		"a stub that is counted":  "zip -q a.zip f; cat f a.zip > b.zip; zip -qA b.zip; cat b.zip",
		"zip64":                   "zip -q -fz a.zip f; cat a.zip",
		"zip64 behind a stub":     "zip -q -fz a.zip f; cat f a.zip",
		"from a pipe":             "zip -q - f | cat",
		"padding":                 "zip -q a.zip f; cat a.zip; head -c 70000 /dev/zero",
		"a signature in comments": `zip -q a.zip f; printf 'PK\5\6 is how the last record begins' | zip -qz a.zip; cat a.zip`,
	} {
		t.Run(name, func(t *testing.T) { wantFile(t, archivetest.Run(t, script, small), small.Data) })
	}
}

func TestPartsOfASplitArchiveAreRefused(t *testing.T) {
	for _, part := range []string{"a.z01", "a.zip"} {
		data := archivetest.Run(t, "zip -q -0 -s 64k a.zip f; cat "+part, archivetest.File{Name: "f", Data: archivetest.Text(100_000)})
		if _, err := archivetest.Open(data, "a.zip", archive.Options{Kinds: kinds}); !errors.Is(err, archive.ErrSplit) {
			t.Errorf("%s: got %v", part, err)
		}
	}
}

func TestLegacyPasswords(t *testing.T) {
	stored := func(enc *codec.Encoding, text string) string { return string(must(enc.Encode([]byte(text)))) }
	for _, tc := range []struct {
		enc            *codec.Encoding
		name, password string
	}{
		{codec.ShiftJIS, "ソフト一覧表の説明書.txt", "ひみつの合言葉"},
		{codec.ShiftJIS, "ascii.txt", "ひみつの合言葉"},
		{codec.GBK, "使用说明书.txt", "密码"},
		{codec.UTF8, "使用说明书.txt", "密码"},
	} {
		zipped := archivetest.Run(t, `zip -q -P "$(cat .password)" a.zip *; cat a.zip`,
			archivetest.File{Name: stored(tc.enc, tc.name), Data: small.Data}, archivetest.File{Name: ".password", Data: []byte(stored(tc.enc, tc.password))})
		if got, err := fs.ReadFile(must(open(zipped, tc.password)), tc.name); !bytes.Equal(got, small.Data) {
			t.Errorf("%s in %s: %v", tc.name, tc.enc, err)
		}
	}
}

// Of so many wrong passwords, some pass the old cipher's check of one byte.
func TestPasswordsThatOnlySeemRight(t *testing.T) {
	var wrong []string
	for i := range 3000 {
		wrong = append(wrong, fmt.Sprint(i))
	}
	for _, level := range []string{"-0", "-9"} {
		zipped := archivetest.Run(t, "zip -q -P secret "+level+" a.zip f; cat a.zip", small)
		wantFile(t, zipped, small.Data, append(slices.Clip(wrong), "secret")...)
		if got, err := fs.ReadFile(must(open(zipped, wrong...)), "f"); len(got) > 0 || !errors.Is(err, archive.ErrPassword) {
			t.Errorf("zip %s: got %d bytes and %v", level, len(got), err)
		}
	}
}

func FuzzZip(f *testing.F) {
	for _, zipped := range oldZips(sample(600)) {
		f.Add(zipped)
	}
	for _, options := range []string{"-mm=Deflate64", "-mm=LZMA", "-mm=XZ", "-psecret", "-psecret -mem=AES128"} {
		f.Add(archivetest.Run(f, "7zz a -bso0 "+options+" a.zip f; cat a.zip", small))
	}
	f.Add(archivetest.Run(f, "zip -q -fz a.zip f; echo stub; cat a.zip", small))
	f.Fuzz(func(t *testing.T, data []byte) { archivetest.Explore(t, data, kinds) })
}
