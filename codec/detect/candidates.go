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
	western  = "west fr:1 de:1 es:1 pt:1 it:2 sv:2 nl:3 da:3 nb:3 fi:3 ca:4 is:5 ga:5 et:5"
	central  = "pl cs:1 hu:1 central:2 sk:2 ro:2 hr:2 sl:2 de:4"
	cyrillic = "ru uk:2 bg:2 be:4 sr:4 mk:4"
	baltic   = "lt:1 lv:1 et:1"
)

// specs lists the encodings that statistics can choose. Rarity is in bits: each
// halves the share of the world's files that an encoding, or after a colon a
// language within it, is taken to have.
var specs = [...]struct {
	name      string
	rarity    float64
	languages string
	variant   bool // it differs little from a commoner encoding
}{
	idUTF8:     {name: "utf-8", languages: "west central zh-cn zh-tw:1 ja ko:1 ru uk:2 el:1 tr:1 vi:2 he:2 ar:2 fa:3 th:3 lt:3 lv:3 is:3"},
	idGBK:      {name: "gbk", rarity: 2, languages: "zh-cn zh-tw:4 ja:8"},
	idGB18030:  {name: "gb18030", rarity: 8, languages: "zh-cn zh-tw:4 west:8", variant: true},
	idBig5:     {name: "big5", rarity: 4, languages: "zh-tw"},
	idHKSCS:    {name: "big5-hkscs", rarity: 10, languages: "zh-tw", variant: true},
	idShiftJIS: {name: "shift_jis", rarity: 3, languages: "ja"},
	idEUCJP:    {name: "euc-jp", rarity: 5, languages: "ja"},
	idEUCKR:    {name: "euc-kr", rarity: 4, languages: "ko"},

	{name: "windows-1252", rarity: 1, languages: western},
	{name: "windows-1251", rarity: 3.5, languages: cyrillic},
	{name: "windows-1250", rarity: 4, languages: central},
	{name: "windows-1254", rarity: 5.5, languages: "tr"},
	{name: "iso-8859-2", rarity: 6, languages: central},
	{name: "iso-8859-15", rarity: 6, languages: "west fr:1 de:1 fi:2 et:2", variant: true},
	{name: "windows-1253", rarity: 6.5, languages: "el"},
	{name: "windows-1255", rarity: 6.5, languages: "he"},
	{name: "windows-1256", rarity: 6.5, languages: "ar fa:2 fr:5"},
	{name: "windows-874", rarity: 6.5, languages: "th"},
	{name: "ibm437", rarity: 6.5, languages: "west de:1"},
	{name: "ibm866", rarity: 6.5, languages: "ru uk:4 bg:4"},
	{name: "koi8-r", rarity: 6.5, languages: "ru bg:4"},
	{name: "ibm850", rarity: 7, languages: "west de:1 fr:1 es:1 pt:1 da:3"},
	{name: "windows-1257", rarity: 7, languages: baltic},
	{name: "iso-8859-7", rarity: 7.5, languages: "el"},
	{name: "macintosh", rarity: 7.5, languages: "west fr:1 de:1"},
	{name: "ibm852", rarity: 8.5, languages: central},
	{name: "iso-8859-13", rarity: 8.5, languages: baltic + " pl:3 hr:4"},
	{name: "koi8-u", rarity: 9, languages: "uk", variant: true},
	{name: "windows-1258", rarity: 9, languages: "vi"},
	{name: "iso-8859-8", rarity: 9, languages: "he", variant: true},
	{name: "iso-8859-9", rarity: 9, languages: "tr", variant: true},
	{name: "iso-8859-1", rarity: 9, languages: "west", variant: true},
	{name: "iso-8859-5", rarity: 9.5, languages: "ru bg:2 sr:3"},
	{name: "x-mac-cyrillic", rarity: 10, languages: "ru uk:2"},
	{name: "iso-8859-6", rarity: 10, languages: "ar"},
	{name: "iso-8859-4", rarity: 10, languages: baltic},
	{name: "iso-8859-16", rarity: 10, languages: "ro pl:2 hr:2 sl:2 hu:3"},
	{name: "iso-8859-3", rarity: 10.5, languages: "eo:1 mt:1 tr:1"},
	{name: "iso-8859-10", rarity: 11.5, languages: baltic + " is:2"},
	{name: "ibm855", rarity: 11.5, languages: "ru sr:2"},
	{name: "ibm862", rarity: 11.5, languages: "he"},
	{name: "ibm865", rarity: 12, languages: "da nb", variant: true},
	{name: "ibm860", rarity: 13, languages: "pt", variant: true},
	{name: "ibm863", rarity: 14, languages: "fr", variant: true},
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
		for rest := s; rest != 0 && yield(rest.first()); rest &= rest - 1 {
		}
	}
}

// encodings gives each candidate's encoding. It builds no table.
var encodings = sync.OnceValue(func() *[candidateCount]*codec.Encoding {
	var list [candidateCount]*codec.Encoding
	for i, s := range specs {
		enc, err := codec.Lookup(s.name)
		if err != nil {
			panic(err)
		}
		list[i] = enc
	}
	return &list
})

func (c id) encoding() *codec.Encoding { return encodings()[c] }

func idOf(enc *codec.Encoding) (id, bool) {
	for c, other := range encodings() {
		if other == enc {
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

// worldOdds are the odds when nothing is known of a file's surroundings.
var worldOdds = func() (o odds) {
	for c, s := range specs {
		o[c] = math.Exp2(-s.rarity)
	}
	return o
}()

// A tongue is one language in one encoding.
type tongue struct {
	model  *language.Model
	rarity int
}

// A reader turns a candidate's bytes into glyphs and prices them.
type reader struct {
	enc     *codec.Encoding
	tongues []tongue
	first   int         // the place of tongues[0] among those of all readers
	bytes   *[256]glyph // for single-byte encodings
}

// mostTongues bounds the tongues of all readers together.
const mostTongues = 176

var readers = sync.OnceValue(func() *[candidateCount]reader {
	var list [candidateCount]reader
	first := 0
	for c, s := range specs {
		r := reader{enc: id(c).encoding(), first: first}
		for field := range strings.FieldsSeq(s.languages) {
			name, digits, _ := strings.Cut(field, ":")
			rarity, _ := strconv.Atoi(digits) // absent means 0
			r.tongues = append(r.tongues, tongue{language.Named(name), rarity * bit})
		}
		if id(c) >= firstSingleByte {
			r.bytes = new([256]glyph)
			for b := range r.bytes {
				r.bytes[b] = glyphOf(runeOf(r.enc, byte(b)))
			}
		}
		first += len(r.tongues)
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
				if all[a].bytes[0x80+i].r == all[b].bytes[0x80+i].r {
					table[a][b][i/64] |= 1 << (i % 64)
				}
			}
		}
	}
	return &table
})
