package kinds_test

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/fusefs/source/archive"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/archivetest"
	"github.com/utf8fs/utf8fs/fusefs/source/archive/kinds"
)

type file = archivetest.File

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(data []byte, passwords ...string) (*archive.FS, error) {
	return archivetest.Open(data, "unnamed", archive.Options{Kinds: kinds.All, Passwords: passwords})
}

// contents returns what each file gives, "-> target" for a link, and the errors of the others.
func contents(t *testing.T, a *archive.FS) (all map[string]string, failures map[string]error) {
	all, failures = map[string]string{}, map[string]error{}
	must(0, fs.WalkDir(a, ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil, d.IsDir():
		case d.Type() == fs.ModeSymlink:
			all[path] = "-> " + must(a.ReadLink(path))
		default:
			data, err := fs.ReadFile(a, path)
			if all[path] = string(data); err != nil {
				delete(all, path)
				if failures[path] = err; len(data) > 0 || errors.Is(err, io.EOF) {
					t.Errorf("%s: gave %d bytes and %v", path, len(data), err)
				}
			}
		}
		return err
	}))
	return all, failures
}

func wantContents(t *testing.T, data []byte, want map[string]string, passwords ...string) {
	t.Helper()
	a, err := open(data, passwords...)
	if err != nil {
		t.Fatal(err)
	}
	if got, failures := contents(t, a); !maps.Equal(got, want) || len(failures) > 0 {
		t.Errorf("got %.40q and %v", got, failures)
	}
}

// A packer makes an archive of files.
type packer func(t testing.TB, files ...file) []byte

// tool packs with a command that writes ../a.out.
func tool(command string) packer {
	return func(t testing.TB, files ...file) []byte {
		files = slices.Clone(files)
		for i := range files {
			files[i].Name = "in/" + files[i].Name
		}
		return archivetest.Run(t, "cd in; "+command+"; cat ../a.out", files...)
	}
}

func sevenZip(options string) packer { return tool("7zz a -bso0 -t7z " + options + " ../a.out *") }

func code(pack func(...file) []byte) packer {
	return func(_ testing.TB, files ...file) []byte { return pack(files...) }
}

var packers = map[string]packer{
	"zip":          tool("zip -qr ../a.out *"),
	"lzh":          code(func(files ...file) []byte { return archivetest.LZH(0, "lh5", files...) }),
	"lzh level 2":  code(func(files ...file) []byte { return archivetest.LZH(2, "lh7", files...) }),
	"tar":          tool("tar -cf ../a.out *"),
	"tar.gz":       tool("tar -czf ../a.out ."),
	"tar.bz2":      tool("tar -cjf ../a.out --format=pax *"),
	"tar.xz":       tool("tar -cJf ../a.out --format=ustar *"),
	"tar.zst":      tool("tar --zstd -cf ../a.out --format=v7 *"),
	"tar.lzma":     tool("tar -cf - * | xz --format=lzma > ../a.out"),
	"tar.Z":        tool("tar -cf - * | compress -b 12 > ../a.out"),
	"7z":           sevenZip(""),
	"7z not solid": sevenZip("-ms=off -m0=LZMA"),
	"7z PPMd":      sevenZip("-m0=PPMd"),
	"7z Deflate64": sevenZip("-m0=Deflate64"),
	"7z BCJ2":      sevenZip("-m0=BCJ2 -m1=Deflate -m2=LZMA -m3=LZMA -mb0:1 -mb0s1:2 -mb0s2:3"),
	"rar 4":        code(archivetest.Rar4),
	"rar 5":        code(archivetest.Rar5{}.Pack),
	"rar 5 solid":  code(archivetest.Rar5{Solid: true}.Pack),
}

// japanese returns files with names in Shift_JIS, of which the largest has size bytes, and what they must show as.
func japanese(size int) (files []file, want map[string]string) {
	want = map[string]string{}
	for i, name := range []string{"資料/ソフト一覧表.txt", "資料/予定表/空のファイル", "はじめにお読みください", "plain.txt"} {
		data := archivetest.Text([]int{size, 0, size / 3, 1}[i])
		files, want[name] = append(files, file{Name: string(must(codec.ShiftJIS.Encode([]byte(name)))), Data: data}), string(data)
	}
	return files, want
}

func TestEveryKindIsKnownByItsContent(t *testing.T) {
	files, want := japanese(300_000)
	for name, pack := range packers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := pack(t, files...)
			if wantContents(t, data, want); !strings.HasPrefix(name, "tar") {
				wantContents(t, slices.Concat([]byte("MZ Rar!\x1a\x07\x00 7z\xbc\xaf\x27\x1c -lh5- PK\x05\x06"), make([]byte, 5000), data), want)
			}
		})
	}
}

func TestOthersReadTheRarFixtures(t *testing.T) {
	files := []file{{Name: "a", Data: archivetest.Text(300_000)}, {Name: "d/b", Data: archivetest.Text(5000)}}
	for _, name := range []string{"rar 4", "rar 5", "rar 5 solid"} {
		if got := archivetest.Run(t, "bsdtar -xOf a.rar", file{Name: "a.rar", Data: packers[name](t, files...)}); !bytes.Equal(got, slices.Concat(files[0].Data, files[1].Data)) {
			t.Errorf("bsdtar reads %s differently", name)
		}
	}
}

// Whichever byte is changed or cut off, no content is wrong, and none goes missing without an error.
func TestDamageIsNeverSilent(t *testing.T) {
	files := []file{{Name: "a", Data: archivetest.Text(900)}, {Name: "b", Data: archivetest.Text(300)}}
	for name, pack := range packers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			whole, hasSums := pack(t, files...), !slices.Contains([]string{"tar", "tar.Z", "tar.lzma"}, name)
			for at := 0; at < len(whole); at += 1 + len(whole)/60 {
				changed := slices.Clone(whole)
				changed[at] ^= 0x04
				if name != "tar.Z" { // compress does not mark its end
					checkDamaged(t, fmt.Sprint("cut at ", at), whole[:at], files, true)
				}
				if hasSums {
					checkDamaged(t, fmt.Sprint("changed at ", at), changed, files, false)
				}
			}
		})
	}
}

func checkDamaged(t *testing.T, how string, data []byte, files []file, cut bool) {
	a, err := open(data)
	if err != nil {
		return
	}
	got, failures := contents(t, a)
	for name, content := range got {
		if !slices.ContainsFunc(files, func(f file) bool { return string(f.Data) == content }) {
			t.Errorf("%s: %s reads %.40q", how, name, content)
		}
	}
	// A cut between two entries leaves a sound archive.
	if len(failures) == 0 && len(got) < len(files) && !cut {
		t.Errorf("%s: only %d files are listed", how, len(got))
	}
}

func TestDamageInASolidArchiveSparesTheOtherEntries(t *testing.T) {
	files := []file{{Name: "a", Data: []byte("first")}, {Name: "b", Data: []byte("second")}, {Name: "c", Data: []byte("third")}}
	for name, data := range map[string][]byte{
		"7z":  bytes.Replace(sevenZip("-m0=Delta:256 -ms=on")(t, files...), []byte("second"), []byte("Second"), 1),
		"rar": archivetest.Rar5{Solid: true, Sums: map[string][]byte{"b": {1, 2, 3, 4}}}.Pack(files...),
	} {
		got, failures := contents(t, must(open(data)))
		if !maps.Equal(got, map[string]string{"a": "first", "c": "third"}) || !errors.Is(failures["b"], archive.ErrWrongSum) {
			t.Errorf("%s: got %q and %v", name, got, failures)
		}
	}
}

func TestRarChecksumsInBlake2(t *testing.T) {
	// From Python's hashlib.blake2s, with the parameters of BLAKE2sp.
	sum, data := must(hex.DecodeString("6be95199f153f3fbd20532161bf9bb032505a1a223df0a08747553c76ecabba7")), archivetest.Text(1500)
	sums := map[string][]byte{"right": sum, "wrong": sum}
	for _, r := range []archivetest.Rar5{{Sums: sums}, {Sums: sums, Solid: true, Password: "secret", HideNames: true}} {
		got, failures := contents(t, must(open(r.Pack(file{Name: "right", Data: data}, file{Name: "wrong", Data: data[1:]}), "secret")))
		if got["right"] != string(data) || !errors.Is(failures["wrong"], archive.ErrWrongSum) {
			t.Errorf("solid %t: %v", r.Solid, failures)
		}
	}
}

func TestPasswords(t *testing.T) {
	const right = "pass word"
	files, want := japanese(20_000)
	for name, pack := range map[string]packer{
		"zip":               tool("zip -qr -P 'pass word' ../a.out *"),
		"zip AES":           tool("bsdtar --format zip --options encryption=aes256 --passphrase 'pass word' -cf ../a.out *"),
		"7z":                sevenZip("'-ppass word'"),
		"7z stored":         sevenZip("'-ppass word' -mx=0"),
		"7z, hidden names":  sevenZip("'-ppass word' -mhe"),
		"rar":               code(archivetest.Rar5{Password: right}.Pack),
		"rar, hidden names": code(archivetest.Rar5{Password: right, HideNames: true, Solid: true}.Pack),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			data := pack(t, files...)
			wantContents(t, data, want, "wrong", right)
			for refusal, passwords := range map[error][]string{nil: {right}, archive.ErrEncrypted: nil, archive.ErrPassword: {"wrong"}} {
				a, err := open(data, passwords...)
				if err == nil {
					if _, failures := contents(t, a); !errors.Is(failures["plain.txt"], refusal) {
						t.Errorf("with %q, reading gives %v", passwords, failures)
					}
					err = a.Unlock()
				} else if !strings.HasSuffix(name, "hidden names") {
					t.Errorf("with %q, it is not listed", passwords)
				}
				if !errors.Is(err, refusal) {
					t.Errorf("with %q: got %v, want %v", passwords, err, refusal)
				}
			}
		})
	}
}

func TestNoKindLeadsOutOrDropsAnEntry(t *testing.T) {
	files := []file{{Name: "../up", Data: []byte("1")}, {Name: "/etc/abs", Data: []byte("2")}}
	plain := []file{{Name: "a", Data: []byte("1")}, {Name: "b", Data: []byte("2")}}
	for _, data := range [][]byte{
		packers["lzh"](t, files...), packers["lzh level 2"](t, files...), packers["rar 4"](t, files...), packers["rar 5"](t, files...),
		tool("tar -cPzf ../a.out --transform 's|^a|../up|;s|^b|/etc/abs|' a b")(t, plain...),
		tool("7zz a -bso0 -t7z ../a.out a b; 7zz rn -bso0 -spf ../a.out a ../up b /etc/abs")(t, plain...),
	} {
		wantContents(t, data, map[string]string{"__/up": "1", "etc/abs": "2"})
	}
}

func TestTarFormats(t *testing.T) {
	long := strings.Repeat("a long name/", 12) + `back\slash`
	holes := make([]byte, 2<<20)
	for i := range 30 {
		copy(holes[i<<16+5000:], fmt.Sprint("extent ", i))
	}
	want := map[string]string{long: "text", "hard": "text", "soft": "-> " + long, "holes": string(holes), "pipe": ""}
	for _, format := range []string{"--format=gnu", "--format=oldgnu -z", "--format=pax --sparse-version=0.0", "--format=pax --sparse-version=0.1 -z", "--format=pax"} {
		data := tool(fmt.Sprintf(`ln '%s' hard; ln -s '%[1]s' soft; mkfifo pipe; fallocate -d holes; tar -S %s -cf ../a.out *`, long, format))(t,
			file{Name: long, Data: []byte("text")}, file{Name: "holes", Data: holes})
		if wantContents(t, data, want); len(data) > len(holes)/2 {
			t.Errorf("%s: the file was not stored as a sparse one", format)
		}
	}
}

func TestTarsOfOldArchivers(t *testing.T) {
	header := func(kind byte, name string, size int) []byte {
		h := make([]byte, 512)
		copy(h, name)
		copy(h[124:], fmt.Sprintf("%011o %011o %8s%c", size, 1, "", kind))
		sum := 0
		for _, b := range h {
			sum += int(b)
		}
		copy(h[148:], fmt.Sprintf("%06o\x00", sum))
		return h
	}
	padded := func(data string) []byte { return append([]byte(data), make([]byte, -len(data)&511)...) }
	entry := func(kind byte, name, data string) []byte {
		return append(header(kind, name, len(data)), padded(data)...)
	}
	text, zeros := entry('0', "d/f", "text"), make([]byte, 512)
	for name, data := range map[string][]byte{
		"a folder with a size": slices.Concat(header(0, "d/", 1), text, header(0, "e/", 100), zeros, zeros),
		"junk as the end mark": slices.Concat(text, zeros, padded("what was left in a buffer")),
		"comments in a map": slices.Concat(entry('x', "x", "22 GNU.sparse.major=1\n25 GNU.sparse.realsize=4\n"),
			entry('0', "d/f", string(padded("#!gnu-sparse-format\n1\n#first\n0\n4\n"))+"text")),
	} {
		t.Run(name, func(t *testing.T) { wantContents(t, data, map[string]string{"d/f": "text"}) })
	}
}

func TestLoneCompressedFiles(t *testing.T) {
	text := file{Name: "f", Data: archivetest.Text(100_000)}
	for _, tc := range []struct {
		script, name, shown string
		copies              int
	}{
		{"gzip < f; gzip < f; head -c 100 /dev/zero", "notes.txt.GZ", "notes.txt", 2},
		{"bzip2 < f; bzip2 < f", "notes.tbz2", "notes.tar", 2},
		{"xz --block-size=30000 -C sha256 < f; head -c 4 /dev/zero; xz -C crc32 --lzma2=dict=4k,lc=0,lp=2,pb=1 < f", "notes", "notes", 2},
		{"zstd < f; zstd < f", ".zst", ".zst", 2},
		{"cat f f f | compress", "notes.Z", "notes", 3},
		{"gzip < /dev/null", "empty.gz", "empty", 0},
	} {
		a, err := archivetest.Open(archivetest.Run(t, tc.script, text), tc.name, archive.Options{Kinds: kinds.All})
		if err != nil {
			t.Errorf("%s: %v", tc.script, err)
		} else if got, failures := contents(t, a); !maps.Equal(got, map[string]string{tc.shown: strings.Repeat(string(text.Data), tc.copies)}) {
			t.Errorf("%s: got %.40q and %v", tc.script, got, failures)
		}
	}
}

func TestRefusals(t *testing.T) {
	text := file{Name: "f", Data: archivetest.Text(5000)}
	for script, want := range map[string]error{
		"cat f":                          archive.ErrNotArchive,
		"echo 'BZh9 starts a bzip2'":     archive.ErrNotArchive,
		"echo '  -lh5- is its method.'":  archive.ErrNotArchive,
		"gzip < f; gzip < f | tail -c+2": archive.ErrDamaged,
		"xz --x86 --lzma2 < f":           archive.ErrMethod,
		"zstd --long=31 < f | cat":       archive.ErrLimit,
		"cp f g; tar -cf a f g; dd if=/dev/zero of=a bs=512 seek=11 count=1 conv=notrunc status=none; cat a": archive.ErrDamaged,
		"tar -cf a f; head -c 3000 a | gzip": archive.ErrDamaged,
		"cat volume":                         archive.ErrSplit,
	} {
		_, err := open(archivetest.Run(t, script, text, file{Name: "volume", Data: archivetest.Rar5{Volume: true}.Pack(text)}))
		if !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", script, err, want)
		}
	}
}

func TestTheOuterArchiveIsTheOneFound(t *testing.T) {
	inner := file{Name: "inner", Data: tool("zip -q0 ../a.out *")(t, file{Name: "inner", Data: archivetest.LZH(0, "lh0", file{Name: "innermost"})})}
	for _, data := range [][]byte{
		packers["tar"](t, inner), append([]byte("MZ"), archivetest.LZH(1, "lh0", inner)...), append([]byte("MZ"), tool("zip -q0 ../a.out *")(t, inner)...),
	} {
		wantContents(t, data, map[string]string{"inner": string(inner.Data)})
	}
}

func TestByName(t *testing.T) {
	for name, want := range map[string]string{
		"a.ZIP": "zip", "d/a.cbz": "zip", "\x95\\.lzh": "lzh", "a.tar.gz": "gzip", "a.Z": "compress", "a.7z": "7z", "a.cbr": "rar",
		"a.docx": "", "a.exe": "", "zip": "", ".zip": "", "d/.gz": "", "a.zip/b": "", "a.zip.d": "",
	} {
		if kind := kinds.All.ByName(name); (kind == nil) != (want == "") || kind != nil && kind.Name != want {
			t.Errorf("%q is taken for %v, want %q", name, kind, want)
		}
	}
}

func FuzzTar(f *testing.F) {
	for _, format := range []string{"gnu", "pax", "pax --sparse-version=0.1"} {
		f.Add(tool("truncate -s 99999 f; echo >> f; ln f "+strings.Repeat("g", 101)+"; tar -b1 -Scf ../a.out --format="+format+" *")(f, file{Name: "f"}))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		// With their checksums mended, headers are read past that check.
		data = slices.Clone(data)
		for header := range slices.Chunk(data, 512) {
			if len(header) == 512 && bytes.HasPrefix(header[257:], []byte("ustar")) {
				sum := 0
				copy(header[148:], "        ")
				for _, b := range header {
					sum += int(b)
				}
				copy(header[148:], fmt.Sprintf("%06o", sum))
			}
		}
		archivetest.Explore(t, data, kinds.All)
	})
}

func FuzzKinds(f *testing.F) {
	files, _ := japanese(400)
	for _, name := range []string{"tar.xz", "tar.lzma", "tar.Z", "tar.gz", "7z", "rar 4", "rar 5 solid"} {
		f.Add(packers[name](f, files...))
	}
	f.Add(archivetest.Rar5{Password: "secret", HideNames: true, Sums: map[string][]byte{"plain.txt": make([]byte, 32)}}.Pack(files...))
	f.Fuzz(func(t *testing.T, data []byte) { archivetest.Explore(t, data, kinds.All) })
}
