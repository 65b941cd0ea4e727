package codec

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// A dialect is the way in which one family of programs names encodings.
type dialect struct {
	// inView is how a true label reads in the view. It is empty where the
	// programs that obey the label get the stored bytes: then it reads as stored.
	inView string
	// lenient readers take a label for the whole of the Windows code page, and strict ones for a [Subset].
	lenient bool
	// web labels mean what the WHATWG Encoding Standard says.
	web bool
	// means gives the usual label for each that the dialect has alone, or uses in its own sense.
	means map[string]string
	// spellings are the labels to write, narrowest first. An encoding that has
	// none goes by its name, unless the list is complete.
	spellings string
	complete  bool
}

const (
	// oddPages are the encodings whose names few programs know.
	oddPages = " cp874 cp737 cp1125"
	// dosPages are written with "cp" where "ibm" is unknown.
	dosPages = " cp437 cp775 cp850 cp852 cp855 cp857 cp858 cp860 cp861 cp862 cp863 cp864 cp865 cp866 cp869"
)

var (
	webLabels = dialect{inView: "utf-8", lenient: true, web: true}
	// Java takes cp949 and cp950 for IBM's code pages, which differ.
	xmlLabels    = dialect{inView: "utf-8", spellings: "shift_jis windows-31j cp737 cp1125 maccyrillic"}
	mailLabels   = dialect{inView: "utf-8", spellings: "shift_jis cp932 euc-kr cp949 big5 cp950 maccyrillic" + oddPages}
	scriptLabels = dialect{inView: "utf-8", spellings: "cp932 cp949 cp950 macroman maccyrillic" + oddPages}
	iconvLabels  = dialect{
		inView:    "utf-8",
		means:     map[string]string{"big5": "cp950"},
		spellings: "cp932 euc-kr cp949 big5 cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp1258 mac-cyrillic" + oddPages + dosPages,
	}
	emacsNames = dialect{
		inView: "utf-8",
		means: map[string]string{
			"chinese-gbk": "gbk", "chinese-gb18030": "gb18030", "chinese-iso-8bit": "gb2312", "cn-gb-2312": "gb2312", "euc-china": "gb2312",
			"chinese-big5": "big5", "chinese-big5-hkscs": "big5-hkscs", "japanese-shift-jis": "shift_jis", "japanese-cp932": "cp932",
			"japanese-iso-8bit": "euc-jp", "euc-japan": "euc-jp", "junet": "iso-2022-jp", "korean-iso-8bit": "euc-kr",
			"euc-korea": "euc-kr", "korean-cp949": "cp949", "cyrillic-koi8": "koi8-r", "cyrillic-iso-8bit": "iso-8859-5",
			"greek-iso-8bit": "iso-8859-7", "hebrew-iso-8bit": "iso-8859-8", "thai-tis620": "tis-620", "mule-utf-8": "utf-8",
		},
		spellings: "cp932 cp949 cp950 mac-roman" + oddPages + dosPages,
	}
	inputencOptions = dialect{
		inView: "utf8",
		means:  map[string]string{"ansinew": "cp1252", "applemac": "macintosh", "maccyr": "mac-cyrillic", "utf8x": "utf-8"},
		spellings: "utf8 ascii latin1 latin2 latin3 latin4 latin5 latin9 latin10 iso88595 koi8-r koi8-u applemac maccyr " +
			"cp437 cp850 cp852 cp855 cp858 cp865 cp866 cp1250 cp1251 cp1252 cp1257",
		complete: true,
	}
	mysqlNames = dialect{
		inView: "utf8", // PostgreSQL and Firebird have SET NAMES too, but no utf8mb4
		means:  map[string]string{"utf8mb4": "utf-8", "utf8mb3": "utf-8", "latin1": "cp1252", "euckr": "cp949"},
		spellings: "utf8 ascii gbk gb18030 big5 sjis cp932 ujis euckr latin1 latin2 latin5 latin7 greek hebrew tis620 " +
			"koi8r koi8u macroman cp850 cp852 cp866 cp1250 cp1251 cp1256 cp1257",
		complete: true,
	}
	postgresNames = dialect{
		inView:    "utf8",
		means:     map[string]string{"unicode": "utf-8", "sjis": "cp932"},
		spellings: "utf8 sjis euc_kr uhc win866 win874",
	}
	codePageNumbers = dialect{
		lenient: true,
		spellings: "65001 20127 936 54936 950 932 20932 949 874 1250 1251 1252 1253 1254 1255 1256 1257 1258 " +
			"28591 28592 28593 28594 28595 28596 28597 28598 28599 28603 28605 20866 21866 10000 10007 " +
			"437 737 775 850 852 855 857 858 860 861 862 863 864 865 866 869",
		complete: true,
	}
)

// placeholders stand where a label does, but name no encoding on purpose.
var placeholders = []string{"charset", "default", "binary", "ascii-8bit", "sql_ascii", "raw-text", "no-conversion", "undecided", "prefer-utf-8"}

// A Charset is what a label stands for.
type Charset struct {
	// Encoding is nil if the label is unknown.
	Encoding *Encoding
	// Subset is the part of it that the label's readers know, or nil if they are lenient.
	Subset *Subset
}

// IconvCharset returns what a label means to iconv, and so to git.
func IconvCharset(label string) Charset { return iconvLabels.read(label) }

func (d *dialect) read(label string) Charset {
	label = strings.ToLower(label)
	if usual, ok := d.means[label]; ok {
		label = usual
	}
	named := byKey()[nameKey(label)]
	if d.web && named != Big5HKSCS { // the web's Big5 is HKSCS
		if web, err := htmlindex.Get(label); err == nil {
			name, _ := htmlindex.Name(web)
			named = byKey()[nameKey(strings.Replace(name, "x-user-defined", Windows1252.name, 1))]
		}
	}
	if d.lenient || named == nil {
		return Charset{Encoding: named}
	}
	return Charset{named, subsetNamed(label, named)}
}

// spell returns the labels for e, narrowest first. There are none if the dialect cannot name it.
func (d *dialect) spell(e *Encoding) []string {
	labels := slices.DeleteFunc(strings.Fields(d.spellings), func(label string) bool { return d.read(label).Encoding != e })
	switch {
	case len(labels) > 0 || d.complete:
		return labels
	case e == ASCII:
		return []string{"us-ascii"}
	case e.unit > 1:
		return []string{e.name[:len("utf-16")]} // the BOM or the first bytes give the order
	}
	return []string{e.name}
}

// spellFor returns the narrowest label for e under which text can be read, else the widest, else "".
func (d *dialect) spellFor(e *Encoding, text []byte) (label string) {
	for _, label = range d.spell(e) {
		if d.read(label).Subset.covers(e, text) == len(text) {
			break
		}
	}
	return label
}
