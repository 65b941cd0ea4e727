package detect

import (
	"iter"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/detect/language"
)

const bit = language.Bit

// An id is a place in the list of candidates.
type id uint8

// The multi-byte candidates come first, each extension right after its base.
const (
	idUTF8 id = iota
	idGBK
	idGB18030
	idBig5
	idHKSCS
	idShiftJIS
	idEUCJP
	idEUCKR
	firstSingleByte
)

const (
	western  = "west fr:1 de:1 es:1 pt:1 it:2 sv:2 nl:3 da:3 nb:3 fi:3 ca:4 ga:5 et:5 sq:6 is:7"
	central  = "central:2 pl cs:1 hu:1 sk:2 ro:2 hr:2 sl:2 de:4"
	cyrillic = "ru uk:2 bg:2 be:4 sr:4 mk:4"
	baltic   = "lt:1 lv:1 et:1"
)

// specs lists the encodings that statistics can choose. Rarity is in bits: each
// halves the share of the world's files that an encoding, or after a colon a
// language within it, is taken to have.
var specs = [...]struct {
	enc       *codec.Encoding
	rarity    float64
	languages string
	variant   bool // it differs little from a commoner encoding
}{
	idUTF8:     {enc: codec.UTF8, languages: "west central zh-cn zh-tw:1 ja ko:1 ru uk:2 el:1 tr:1 vi:2 he:2 ar:2 fa:3 th:3 lt:3 lv:3 is:3"},
	idGBK:      {enc: codec.GBK, rarity: 2, languages: "zh-cn zh-tw:4 ja:8"},
	idGB18030:  {enc: codec.GB18030, rarity: 8, languages: "zh-cn zh-tw:4 west:8"},
	idBig5:     {enc: codec.Big5, rarity: 4, languages: "zh-tw"},
	idHKSCS:    {enc: codec.Big5HKSCS, rarity: 10, languages: "zh-tw"},
	idShiftJIS: {enc: codec.ShiftJIS, rarity: 3, languages: "ja ja-kana:8"},
	idEUCJP:    {enc: codec.EUCJP, rarity: 5, languages: "ja"},
	idEUCKR:    {enc: codec.EUCKR, rarity: 4, languages: "ko"},

	{enc: codec.Windows1252, rarity: 1, languages: western},
	{enc: codec.Windows1251, rarity: 3.5, languages: cyrillic},
	{enc: codec.Windows1250, rarity: 4, languages: central},
	{enc: codec.Windows1254, rarity: 5.5, languages: "tr"},
	{enc: codec.ISO8859_2, rarity: 6, languages: central},
	{enc: codec.ISO8859_15, rarity: 5, languages: "west fr:1 de:1 es:1 fi:2 et:2 da:3", variant: true},
	{enc: codec.Windows1253, rarity: 6.5, languages: "el"},
	{enc: codec.Windows1255, rarity: 6.5, languages: "he"},
	{enc: codec.Windows1256, rarity: 6.5, languages: "ar fa:2 fr:5"},
	{enc: codec.Windows874, rarity: 6.5, languages: "th"},
	{enc: codec.IBM437, rarity: 6.5, languages: "west de:1"},
	{enc: codec.IBM866, rarity: 6.5, languages: "ru uk:4 bg:4"},
	{enc: codec.KOI8R, rarity: 6.5, languages: "ru bg:4"},
	{enc: codec.IBM850, rarity: 7, languages: "west de:1 fr:1 es:1 pt:1 da:3 is:5 et:5"},
	{enc: codec.Windows1257, rarity: 7, languages: baltic},
	{enc: codec.ISO8859_7, rarity: 7.5, languages: "el"},
	{enc: codec.Macintosh, rarity: 7.5, languages: "west fr:1 de:1"},
	{enc: codec.IBM852, rarity: 8.5, languages: central},
	{enc: codec.ISO8859_13, rarity: 8.5, languages: baltic + " pl:3 hr:4"},
	{enc: codec.KOI8U, rarity: 9, languages: "uk", variant: true},
	{enc: codec.Windows1258, rarity: 9, languages: "vi"},
	{enc: codec.ISO8859_8, rarity: 9, languages: "he he-visual", variant: true},
	{enc: codec.ISO8859_9, rarity: 9, languages: "tr", variant: true},
	{enc: codec.ISO8859_1, rarity: 9, languages: "west", variant: true},
	{enc: codec.ISO8859_5, rarity: 9.5, languages: "ru bg:2 sr:3"},
	{enc: codec.MacCyrillic, rarity: 10, languages: "ru uk:2"},
	{enc: codec.ISO8859_6, rarity: 10, languages: "ar"},
	{enc: codec.ISO8859_4, rarity: 10, languages: baltic},
	{enc: codec.ISO8859_16, rarity: 10, languages: "ro pl:2 hr:2 sl:2 hu:3"},
	{enc: codec.ISO8859_3, rarity: 10.5, languages: "eo:1 mt:1 tr:1"},
	{enc: codec.ISO8859_10, rarity: 11.5, languages: baltic + " is:2"},
	{enc: codec.IBM857, rarity: 10, languages: "tr"},
	{enc: codec.IBM737, rarity: 10.5, languages: "el"},
	{enc: codec.IBM775, rarity: 11, languages: baltic + " pl:4"},
	{enc: codec.IBM1125, rarity: 11.5, languages: "uk ru:3", variant: true},
	{enc: codec.IBM869, rarity: 12, languages: "el"},
	{enc: codec.IBM861, rarity: 12.5, languages: "is", variant: true},
	{enc: codec.IBM864, rarity: 12.5, languages: "ar ar-visual"},
	{enc: codec.IBM855, rarity: 11.5, languages: "ru sr:2"},
	{enc: codec.IBM862, rarity: 11.5, languages: "he he-visual"},
	{enc: codec.IBM865, rarity: 12, languages: "da nb", variant: true},
	{enc: codec.IBM860, rarity: 13, languages: "pt", variant: true},
	{enc: codec.IBM863, rarity: 14, languages: "fr", variant: true},
}

const candidateCount = len(specs)

// A set is a set of candidates.
type set uint64

const (
	everyCandidate set = 1<<candidateCount - 1
	multiByte      set = 1<<firstSingleByte - 1
	extensions     set = 1<<idGB18030 | 1<<idHKSCS
)

func only(c id) set { return 1 << c }

func (s set) has(c id) bool { return s&only(c) != 0 }

func (s set) first() id { return id(bits.TrailingZeros64(uint64(s))) }

func (s set) all() iter.Seq[id] {
	return func(yield func(id) bool) {
		for rest := s; rest != 0; rest &= rest - 1 {
			if !yield(rest.first()) {
				return
			}
		}
	}
}

func (c id) encoding() *codec.Encoding { return specs[c].enc }

func idOf(enc *codec.Encoding) (id, bool) {
	for c := range specs {
		if specs[c].enc == enc {
			return id(c), true
		}
	}
	return 0, false
}

func setOf(list []*codec.Encoding) set {
	var s set
	for _, enc := range list {
		if c, ok := idOf(enc); ok {
			s |= only(c)
		}
	}
	return s
}

// odds gives a weight to each candidate.
type odds [candidateCount]float64

// defaultOdds are the odds when nothing is known of a file's surroundings.
var defaultOdds = func() (o odds) {
	for c, s := range specs {
		o[c] = math.Exp2(-s.rarity)
	}
	return o
}()

// A languageModel is the statistics of one language, with how rare that language is in one encoding.
type languageModel struct {
	model  *language.Model
	rarity int
}

// A reader turns a candidate's bytes into characters and prices them.
type reader struct {
	enc       *codec.Encoding
	languages []languageModel
	first     int            // the place of languages[0] among those of all readers
	bytes     *[128]charInfo // those over 7F, in a single-byte encoding
}

// mostLanguageModels bounds the language models of all readers together.
const mostLanguageModels = 208

var readers = sync.OnceValue(func() *[candidateCount]reader {
	var list [candidateCount]reader
	first := 0
	for c, s := range specs {
		r := reader{enc: id(c).encoding(), first: first}
		for field := range strings.FieldsSeq(s.languages) {
			name, digits, _ := strings.Cut(field, ":")
			rarity, _ := strconv.Atoi(digits) // absent means 0
			r.languages = append(r.languages, languageModel{language.Named(name), rarity * bit})
		}
		if id(c) >= firstSingleByte {
			r.bytes = new([128]charInfo)
			for i := range r.bytes {
				g, b := &r.bytes[i], byte(0x80+i)
				if *g = charInfoOf(runeOf(r.enc, b)); isBad(g.r) {
					g.price = holePrice
				} else if b == 0xFF && g.r == '\u00a0' {
					g.price = badBytePrice // DOS has a no-break space there, but FF is nearly always fill or damage
				}
			}
		}
		first += len(r.languages)
		list[c] = r
	}
	return &list
})

func runeOf(enc *codec.Encoding, b byte) rune {
	r, _ := enc.DecodeRune([]byte{b})
	return r
}

// agreements holds, for single-byte candidates a < b, the bytes that they read alike.
var agreements = sync.OnceValue(func() *[candidateCount][candidateCount]byteSet {
	var table [candidateCount][candidateCount]byteSet
	all := readers()
	for b := range (everyCandidate &^ multiByte).all() {
		for a := firstSingleByte; a <= b; a++ {
			for i := range 0x80 {
				if all[a].bytes[i].r == all[b].bytes[i].r {
					table[a][b][i/64] |= 1 << (i % 64)
				}
			}
		}
	}
	return &table
})
