package tar

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

const (
	blockSize  = 512
	numberSize = 12
)

// The types of header.
const (
	typeHardLink, typeSymlink            = '1', '2'
	typeChar, typeBlock, typeFIFO        = '3', '4', '6'
	typeFolder, typeDump                 = '5', 'D'
	typeLongName, typeLongTarget         = 'L', 'K'
	typeRecords, typeSunRecords          = 'x', 'X'
	typeGlobalRecords, typeACL           = 'g', 'A'
	typeLabel, typeContinued, typeSparse = 'V', 'M', 'S'
)

// A block is one header as stored.
type block []byte

func (b block) kind() byte     { return b[156] }
func (b block) size() int64    { return number(b[124:136]) }
func (b block) mode() int64    { return number(b[100:108]) }
func (b block) time() int64    { return number(b[136:148]) }
func (b block) target() string { return text(b[157:257]) }

func (b block) name() string {
	if string(b[257:263]) == "ustar\x00" && b[345] != 0 {
		return text(b[345:500]) + "/" + text(b[:100])
	}
	return text(b[:100])
}

// Starts reports whether head is a tar header, by its checksum, since old ones have no signature.
func Starts(head []byte) bool {
	const from, to = 148, 156
	if len(head) < blockSize {
		return false
	}
	unsigned, high := int64(to-from)*' ', int64(0)
	for _, part := range [][]byte{head[:from], head[to:blockSize]} {
		for _, b := range part {
			unsigned, high = unsigned+int64(b), high+int64(b>>7)
		}
	}
	// Some tars add the bytes up as signed ones.
	stated := number(head[from:to])
	return stated == unsigned || stated == unsigned-high<<8
}

func text(field []byte) string {
	field, _, _ = bytes.Cut(field, []byte{0})
	return string(field)
}

// number reads a field in octal, or in base 256 if its top bit is set. It gives -1 for anything else.
func number(field []byte) (n int64) {
	if field[0] >= 0x80 {
		n = int64(int8(field[0]<<1) >> 1)
		for _, b := range field[1:] {
			n = n<<8 | int64(b)
		}
		return n
	}
	for _, b := range bytes.TrimLeft(field, " \x00") {
		switch {
		case b == ' ' || b == 0:
			return n
		case b < '0' || b > '7':
			return -1
		}
		n = n<<3 | int64(b-'0')
	}
	return n
}

func decimal(word string) int64 {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// An extension is what the headers before an entry's own say of it.
type extension struct {
	name, target string
	size         *int64
	modTime      time.Time

	// These are for a sparse file. The map is of offsets and sizes in turn.
	sparse, mapInData bool
	sparseName        string
	fullSize          int64
	sparseMap         []int64
}

// readRecords reads pax's "SIZE KEY=VALUE\n", and reports whether they are sound.
func (x *extension) readRecords(records string) bool {
	for records = strings.TrimRight(records, "\x00"); records != ""; {
		head, _, _ := strings.Cut(records, " ")
		size := decimal(head)
		if size < int64(len(head))+2 || size > int64(len(records)) {
			return false
		}
		key, value, _ := strings.Cut(records[len(head)+1:size-1], "=")
		if records = records[size:]; value != "" {
			x.set(key, value)
		}
	}
	return true
}

func (x *extension) set(key, value string) {
	switch key {
	case "path":
		x.name = strings.Clone(value)
	case "linkpath":
		x.target = strings.Clone(value)
	case "size":
		x.size = new(decimal(value))
	case "mtime":
		seconds, fraction, _ := strings.Cut(value, ".")
		if n, err := strconv.ParseInt(seconds, 10, 64); err == nil {
			x.modTime = time.Unix(n, max(0, decimal((fraction + "000000000")[:9])))
		}
	case "GNU.sparse.name":
		x.sparseName = strings.Clone(value)
	case "GNU.sparse.size", "GNU.sparse.realsize":
		x.sparse, x.fullSize = true, decimal(value)
	case "GNU.sparse.major":
		x.mapInData = value == "1"
	case "GNU.sparse.map", "GNU.sparse.offset", "GNU.sparse.numbytes":
		for word := range strings.SplitSeq(value, ",") {
			x.sparseMap = append(x.sparseMap, decimal(word))
		}
	}
}
