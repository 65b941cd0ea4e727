package codec

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/charmap"
)

// The Unicode encodings.
var (
	UTF8    = define("utf-8", 1, func() scheme { return utf8Scheme{} }, "cp65001 u8 unicode-1-1-utf-8 unicode20utf8 utf utf8_ucs2 utf8_ucs4")
	UTF16LE = define("utf-16le", 2, func() scheme { return wideScheme{unit: 2} }, "utf-16 ucs-2 ucs-2le unicode cp1200 csunicode iso-10646-ucs-2 unicodefeff u16 unicodelittleunmarked")
	UTF16BE = define("utf-16be", 2, func() scheme { return wideScheme{unit: 2, bigEndian: true} }, "ucs-2be cp1201 unicodefffe unicodebigunmarked")
	UTF32LE = define("utf-32le", 4, func() scheme { return wideScheme{unit: 4} }, "utf-32 ucs-4 ucs-4le u32")
	UTF32BE = define("utf-32be", 4, func() scheme { return wideScheme{unit: 4, bigEndian: true} }, "ucs-4be")
)

// ASCII shows every byte over 7F as an escape, so it holds any file without a guess.
var ASCII = define("ascii", 1, buildASCII, "us-ascii ansi_x3.4-1968 646 cp20127 ansi_x3.4-1986 cp367 csascii iso646-us iso_646.irv:1991 iso-ir-6 us")

// Binary is no encoding. It stands for "not text" where a pin or a rule names an
// encoding. [All] and [Lookup] do not know it.
var Binary = &Encoding{name: "binary", unit: 1, scheme: ASCII.scheme, reader: ASCII.reader}

// The East Asian encodings. GBK, Big5, ShiftJIS and EUCKR are the Windows code
// pages 936, 950, 932 and 949.
var (
	GBK       = define("gbk", 1, buildGBK, "cp936 "+gb2312Labels)
	GB18030   = define("gb18030", 1, buildGB18030, "cp54936 gb18030-2000 gb18030-2005 gb18030-2022")
	Big5      = define("big5", 1, buildBig5, "cp950 big5-tw cn-big5 csbig5 x-x-big5 x-mac-trad-chinese")
	Big5HKSCS = define("big5-hkscs", 1, buildBig5HKSCS, "hkscs cp951")
	ShiftJIS  = define("shift_jis", 1, buildShiftJIS, "cp932 sjis windows-31j ms_kanji csshiftjis cswindows31j x-mac-japanese")
	EUCJP     = define("euc-jp", 1, buildEUCJP, "cp51932 cp20932 ujis eucjp-ms cseucpkdfmtjapanese")
	EUCKR     = define("euc-kr", 1, buildEUCKR, "cp949 cp51949 uhc ks_c_5601-1987 ksc5601 korean cseuckr csksc56011987 iso-ir-149 ks_c_5601-1989 ksx1001 x-mac-korean")
	ISO2022JP = define("iso-2022-jp", 1, buildASCII, "jis cp50220 cp50221 csiso2022jp")
)

// The single-byte encodings.
//
//nolint:revive // The underscores are in x/text's names too.
var (
	Windows874  = define("windows-874", 1, codePage(charmap.Windows874), tis620Labels)
	Windows1250 = define("windows-1250", 1, codePage(charmap.Windows1250), "")
	Windows1251 = define("windows-1251", 1, codePage(charmap.Windows1251), "")
	Windows1252 = define("windows-1252", 1, codePage(charmap.Windows1252), "")
	Windows1253 = define("windows-1253", 1, codePage(charmap.Windows1253), "")
	Windows1254 = define("windows-1254", 1, codePage(charmap.Windows1254), "")
	Windows1255 = define("windows-1255", 1, codePage(charmap.Windows1255), "")
	Windows1256 = define("windows-1256", 1, codePage(charmap.Windows1256), "")
	Windows1257 = define("windows-1257", 1, codePage(charmap.Windows1257), "")
	Windows1258 = define("windows-1258", 1, buildWindows1258, "")
	ISO8859_1   = define("iso-8859-1", 1, codePage(charmap.ISO8859_1), "latin1 l1 cp819 cp28591 latin 8859 csisolatin1 iso-ir-100 iso_8859-1:1987")
	ISO8859_2   = define("iso-8859-2", 1, codePage(charmap.ISO8859_2), "latin2 l2 cp28592 csisolatin2 iso-ir-101 iso_8859-2:1987")
	ISO8859_3   = define("iso-8859-3", 1, codePage(charmap.ISO8859_3), "latin3 l3 cp28593 csisolatin3 iso-ir-109 iso_8859-3:1988")
	ISO8859_4   = define("iso-8859-4", 1, codePage(charmap.ISO8859_4), "latin4 l4 cp28594 csisolatin4 iso-ir-110 iso_8859-4:1988")
	ISO8859_5   = define("iso-8859-5", 1, codePage(charmap.ISO8859_5), "cyrillic cp28595 csisolatincyrillic iso-ir-144 iso_8859-5:1988")
	ISO8859_6   = define("iso-8859-6", 1, codePage(charmap.ISO8859_6), "arabic cp28596 asmo-708 csiso88596e csiso88596i csisolatinarabic ecma-114 iso-8859-6-e iso-8859-6-i iso-ir-127 iso_8859-6:1987")
	ISO8859_7   = define("iso-8859-7", 1, codePage(charmap.ISO8859_7), "greek cp28597 csisolatingreek ecma-118 elot_928 greek8 iso-ir-126 iso_8859-7:1987 sun_eu_greek")
	ISO8859_8   = define("iso-8859-8", 1, codePage(charmap.ISO8859_8), "hebrew iso-8859-8-i cp28598 csiso88598e csiso88598i csisolatinhebrew iso-8859-8-e iso-ir-138 iso_8859-8:1988 visual logical")
	ISO8859_9   = define("iso-8859-9", 1, codePage(charmap.ISO8859_9), "latin5 l5 cp28599 csisolatin5 iso-ir-148 iso_8859-9:1989")
	ISO8859_10  = define("iso-8859-10", 1, codePage(charmap.ISO8859_10), "latin6 l6 csisolatin6 iso-ir-157 iso_8859-10:1992")
	ISO8859_13  = define("iso-8859-13", 1, codePage(charmap.ISO8859_13), "latin7 l7 cp28603")
	ISO8859_14  = define("iso-8859-14", 1, codePage(charmap.ISO8859_14), "latin8 l8 iso-celtic iso-ir-199 iso_8859-14:1998")
	ISO8859_15  = define("iso-8859-15", 1, codePage(charmap.ISO8859_15), "latin9 l9 cp28605 csisolatin9")
	ISO8859_16  = define("iso-8859-16", 1, codePage(charmap.ISO8859_16), "latin10 l10 iso-ir-226 iso_8859-16:2001")
	KOI8R       = define("koi8-r", 1, codePage(charmap.KOI8R), "koi8 cp20866 cskoi8r koi")
	KOI8U       = define("koi8-u", 1, codePage(charmap.KOI8U), "koi8-ru cp21866")
	IBM437      = define("ibm437", 1, codePage(charmap.CodePage437), "cspc8codepage437")
	IBM737      = define("ibm737", 1, listedPage(page737), "")
	IBM775      = define("ibm775", 1, listedPage(page775), "cspc775baltic")
	IBM850      = define("ibm850", 1, codePage(charmap.CodePage850), "cspc850multilingual")
	IBM852      = define("ibm852", 1, codePage(charmap.CodePage852), "cspcp852")
	IBM855      = define("ibm855", 1, codePage(charmap.CodePage855), "csibm855")
	IBM857      = define("ibm857", 1, listedPage(page857), "csibm857")
	IBM858      = define("ibm858", 1, codePage(charmap.CodePage858), "csibm858")
	IBM860      = define("ibm860", 1, codePage(charmap.CodePage860), "csibm860")
	IBM861      = define("ibm861", 1, listedPage(page861), "cp-is csibm861")
	IBM862      = define("ibm862", 1, codePage(charmap.CodePage862), "cspc862latinhebrew")
	IBM863      = define("ibm863", 1, codePage(charmap.CodePage863), "csibm863")
	IBM864      = define("ibm864", 1, listedPage(page864), "csibm864")
	IBM865      = define("ibm865", 1, codePage(charmap.CodePage865), "csibm865")
	IBM866      = define("ibm866", 1, codePage(charmap.CodePage866), "csibm866")
	IBM869      = define("ibm869", 1, listedPage(page869), "cp-gr csibm869")
	IBM1125     = define("ibm1125", 1, listedPage(page1125), "ruscii cp866u")
	Macintosh   = define("macintosh", 1, codePage(charmap.Macintosh), "mac mac-roman cp10000 csmacintosh")
	MacCyrillic = define("x-mac-cyrillic", 1, codePage(charmap.MacintoshCyrillic), "mac-ukrainian cp10007")
)

// These labels name less than the code page that stands in for them. See [Subset].
const (
	gb2312Labels = "gb2312 gb_2312-80 gb2312-1980 euc-cn eucgb2312-cn chinese csgb2312 csiso58gb231280 iso-ir-58 x-mac-simp-chinese"
	tis620Labels = "tis-620 iso-8859-11 thai iso_8859-11:2001 tis620-0 tis620.2529-0 tis620.2529-1 iso-ir-166"
)

// All returns every encoding.
func All() []*Encoding { return slices.Clone(all) }

// Lookup returns the encoding with the given name or alias. Case and
// punctuation are ignored, and a code page may be written cp936, ms936,
// windows-936, ibm936 or 936. It knows the labels of the WHATWG Encoding Standard
// and of Python. Where they differ, as on latin1, it follows Python.
func Lookup(name string) (*Encoding, error) {
	if e := byKey()[nameKey(name)]; e != nil {
		return e, nil
	}
	if near := nearNames(name); len(near) > 0 {
		return nil, fmt.Errorf("unknown encoding %q (did you mean %s?)", name, strings.Join(near, " or "))
	}
	return nil, fmt.Errorf("unknown encoding %q (some that exist: utf-8, gbk, big5, shift_jis, euc-kr, windows-1252)", name)
}

var byKey = sync.OnceValue(func() map[string]*Encoding {
	keys := map[string]*Encoding{}
	for _, e := range all {
		for _, name := range e.names() {
			keys[nameKey(name)] = e
		}
	}
	return keys
})

func (e *Encoding) names() []string { return append([]string{e.name}, e.aliases...) }

// squash lowers name and drops its punctuation.
func squash(name string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_.: ", r) {
			return -1
		}
		return r
	}, strings.ToLower(name))
}

// nameKey also drops the prefixes that differ between vendors.
func nameKey(name string) string {
	key := strings.TrimPrefix(squash(name), "x")
	for _, prefix := range []string{"windows", "win", "cp", "ms", "ibm", "dos", "iso"} {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			return rest
		}
	}
	return key
}

// nearNames returns the few encodings that name is most likely a typo of.
func nearNames(name string) []string {
	const maxNames = 3
	name = squash(name)
	best := min(2, len(name)-1)
	var near []string
	for _, e := range all {
		for _, known := range e.names() {
			d := editDistance(name, squash(known))
			if d < best {
				best, near = d, nil
			}
			if d == best && len(near) < maxNames && !slices.Contains(near, e.name) {
				near = append(near, e.name)
			}
		}
	}
	return near
}

// editDistance counts the characters that a and b do not share in order, with
// one for a pair that only changed places.
func editDistance(a, b string) int {
	x, y := []rune(a), []rune(b)
	distance := len(x) + len(y)
	newAligner(distance).align(x, y, func(_, _, n int) { distance -= 2 * n })
	slices.Sort(x)
	slices.Sort(y)
	if distance == 4 && slices.Equal(x, y) {
		return 1
	}
	return distance
}
