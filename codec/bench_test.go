package codec

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A language is an encoding, its peers' names for it, and words to write in it.
type language struct {
	encoding *Encoding
	xtext    encoding.Encoding
	iconv    string
	words    string
	space    string
}

const simplified = "我们 的 系统 在 启动 时 读取 配置 文件 ， 然后 检查 每 一个 目录 是否 存在 。 如果 用户 没有 权限 ， 程序 会 记录 错误 并 退出 网络 连接 数据 缓冲区 已经 释放 3"

const japaneseWords = "この プログラム は 起動 する とき に 設定 ファイル を 読み込み 、 フォルダ が ある か 確認 します 。 権限 の ない 場合 エラー 記録 して 終了 2"

var languages = []language{
	{GBK, simplifiedchinese.GBK, "GBK", simplified, ""},
	{GB18030, simplifiedchinese.GB18030, "GB18030", simplified, ""},
	{Big5, traditionalchinese.Big5, "BIG5", "我們 的 系統 在 啟動 時 讀取 設定 檔案 ， 然後 檢查 每 一個 目錄 是否 存在 。 如果 使用者 沒有 權限 程式 會 記錄 錯誤 並 結束 3", ""},
	{ShiftJIS, japanese.ShiftJIS, "CP932", japaneseWords, ""},
	{EUCJP, japanese.EUCJP, "EUC-JP", japaneseWords, ""},
	{EUCKR, korean.EUCKR, "CP949", "이 프로그램은 시작할 때 설정 파일을 읽고, 모든 폴더가 있는지 확인합니다. 권한이 없으면 오류를 기록하고 끝납니다.", " "},
	{Windows1251, charmap.Windows1251, "CP1251", "При запуске программа читает файл настроек и проверяет, есть ли каждая папка. Если у пользователя нет прав, она пишет ошибку в журнал.", " "},
	{Windows1252, charmap.Windows1252, "CP1252", "Au début, le programme lit le fichier de configuration et vérifie que chaque dossier existe. Si l’utilisateur n’a pas les droits, il écrit une erreur dans le journal.", " "},
	{UTF16LE, unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "UTF-16LE", simplified, ""},
}

// sample returns seeded prose, or source code with a comment on every fourth line.
// It does not repeat, which would flatter the branch predictor.
func (l language) sample(kind string, size int) []byte {
	d, words := newDice(0), strings.Fields(l.words)
	var text []byte
	phrase := func(n int) {
		for range n {
			text = append(append(text, pick(d, words)...), l.space...)
		}
	}
	for len(text) < size {
		if kind == "prose" {
			phrase(10 + d.IntN(80))
		} else {
			text = fmt.Appendf(text, "%*s%s = read_%s(state, %d);", 4*d.IntN(4), "",
				pick(d, []string{"n", "result", "config->timeout"}), pick(d, []string{"u8", "header"}), d.IntN(1<<d.IntN(24)))
			if d.IntN(4) == 0 {
				text = append(text, " // "...)
				phrase(2 + d.IntN(8))
			}
		}
		text = append(text, '\n')
	}
	return text
}

func eachSample(b *testing.B, run func(b *testing.B, l language, text, stored []byte)) {
	for _, l := range languages {
		for _, kind := range []string{"prose", "source"} {
			b.Run(l.encoding.name+"/"+kind, func(b *testing.B) {
				text := l.sample(kind, 1<<20)
				run(b, l, text, mustEncode(b, Form{Encoding: l.encoding}, string(text)))
			})
		}
	}
}

// throughput reports MB/s of stored bytes, in both directions.
func throughput(b *testing.B, name string, stored int, work func() error) {
	b.Run(name, func(b *testing.B) {
		b.SetBytes(int64(stored))
		for b.Loop() {
			if err := work(); err != nil {
				b.Fatal(err)
			}
		}
	})
}

// benchIconv runs iconv on enough copies of input to hide its start-up.
func benchIconv(b *testing.B, from, to string, input []byte, stored int) {
	const copies = 32
	if _, err := exec.LookPath("iconv"); err != nil {
		return
	}
	file := filepath.Join(b.TempDir(), "input")
	if err := os.WriteFile(file, bytes.Repeat(input, copies), 0o600); err != nil {
		b.Fatal(err)
	}
	throughput(b, "iconv", copies*stored, func() error { return exec.Command("iconv", "-f", from, "-t", to, file).Run() })
}

func benchXText(b *testing.B, t transform.Transformer, input []byte, stored int) {
	out := make([]byte, 4*len(input))
	throughput(b, "xtext", stored, func() error {
		_, _, err := t.Transform(out, input, true)
		return err
	})
}

// BenchmarkDecode converts into a buffer that is reused, as the peers do.
func BenchmarkDecode(b *testing.B) {
	eachSample(b, func(b *testing.B, l language, text, stored []byte) {
		out := make([]byte, 0, 2*len(text))
		throughput(b, "utf8fs", len(stored), func() error {
			Form{Encoding: l.encoding}.AppendDecode(out, stored)
			return nil
		})
		benchXText(b, l.xtext.NewDecoder(), stored, len(stored))
		benchIconv(b, l.iconv, "UTF-8", stored, len(stored))
	})
}

// BenchmarkEncode measures the conversion alone, as the peers do it. Form.Encode
// then decodes the result to verify it, which BenchmarkSplice includes.
func BenchmarkEncode(b *testing.B) {
	eachSample(b, func(b *testing.B, l language, text, stored []byte) {
		out := make([]byte, 0, 2*len(stored))
		throughput(b, "utf8fs", len(stored), func() error {
			_, err := l.encoding.AppendEncode(out, text)
			return err
		})
		benchXText(b, l.xtext.NewEncoder(), text, len(stored))
		benchIconv(b, "UTF-8", l.iconv, text, len(stored))
	})
}

func BenchmarkSize(b *testing.B) {
	eachSample(b, func(b *testing.B, l language, text, _ []byte) {
		for _, eol := range []EOL{LF, CRLF} {
			f := Form{Encoding: l.encoding, EOL: eol}
			stored := mustEncode(b, f, string(text))
			throughput(b, eol.String(), len(stored), func() error {
				f.Size(stored)
				return nil
			})
		}
	})
}

func BenchmarkIndex(b *testing.B) {
	f := Form{Encoding: GBK, EOL: CRLF}
	for _, kind := range []string{"prose", "source"} {
		stored := bytes.Repeat(mustEncode(b, f, string(languages[0].sample(kind, 1<<20))), 64)
		src, x := bytes.NewReader(stored), mustMeasure(b, f, stored)
		throughput(b, kind+"/measure", len(stored), func() error {
			_, err := f.Measure(src, src.Size())
			return err
		})
		page := make([]byte, 128<<10)
		throughput(b, kind+"/read", len(stored), func() (err error) {
			for off := int64(0); err == nil && off+int64(len(page)) <= x.Size(); off += int64(len(page)) {
				_, err = x.ReadAt(src, page, off)
			}
			return err
		})
		throughput(b, kind+"/append", 1, func() error {
			_, err := x.Append(src, []byte("新的一行\n"))
			return err
		})
	}
}

func BenchmarkSplice(b *testing.B) {
	f := Form{Encoding: GBK, EOL: CRLF}
	for _, size := range []int{20_000, 5_000_000, 50_000_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			text := languages[0].sample("source", size)
			// The second code of € in each comment rules out plain encoding.
			irregular := bytes.ReplaceAll(mustEncode(b, f, string(text)), []byte("//"), []byte("\xA2\xE3"))
			oneLine := bytes.ReplaceAll(irregular, []byte("\r\n"), nil)
			once := func(view []byte) []byte { return bytes.Replace(view, []byte("= read"), []byte("= load"), 1) }
			everywhere := func(view []byte) []byte { return bytes.ReplaceAll(view, []byte("state"), []byte("self")) }
			shuffled := func(view []byte) []byte {
				parts := bytes.SplitAfter(view, []byte("\n"))
				if len(parts) == 1 {
					parts = bytes.SplitAfter(view, []byte(";"))
				}
				newDice(0).Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
				return bytes.Join(parts, nil)
			}
			splice := func(name string, stored []byte, edit func([]byte) []byte) {
				edited := edit(f.Decode(stored))
				throughput(b, name, len(stored), func() error {
					_, err := f.Edit(stored).Splice(edited)
					return err
				})
			}
			splice("regular/everywhere", mustEncode(b, f, string(text)), everywhere)
			for name, stored := range map[string][]byte{"lines": irregular, "one-line": oneLine} {
				splice(name+"/once", stored, once)
				splice(name+"/everywhere", stored, everywhere)
				splice(name+"/shuffled", stored, shuffled)
			}
		})
	}
}
