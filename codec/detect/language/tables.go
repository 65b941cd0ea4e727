package language

import (
	_ "embed"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"sync"
)

// The tables are used where they lie in the program's file, so a short run
// pays only for the pages that it touches. Numbers are 32-bit little-endian:
//
//	the number of models
//	for each model, the sizes of its five sections
//	the models' names
//	for each model, its other four sections, as the fields of a [Model] hold them
//
//go:embed tables.bin
var tables string

const sections = 5

func uint32At(s string, at int) uint32 {
	s = s[at : at+4]
	return uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24
}

var models = sync.OnceValue(func() map[string]*Model { return parse(tables) })

// Named returns the model of a language such as "pl" or "zh-cn", or nil.
func Named(name string) *Model { return models()[name] }

func parse(file string) map[string]*Model {
	list := make([]Model, uint32At(file, 0))
	rest := file[4+4*sections*len(list):]
	next := func(model, section int) (s string) {
		size := uint32At(file, 4+4*(sections*model+section))
		s, rest = rest[:size], rest[size:]
		return s
	}
	byName := make(map[string]*Model, len(list))
	for i := range list {
		byName[next(i, 0)] = &list[i]
	}
	for i := range list {
		list[i] = Model{steps: next(i, 1), alone: next(i, 2), letters: next(i, 3), pairs: next(i, 4)}
	}
	return byName
}

// A Table is what training finds out about one language.
type Table struct {
	Name  string
	Alone []int8 // what each class costs more as a word of one letter
	Steps []int8 // the price of class b after class a, at a*len(Alone)+b

	// Letters holds the language's non-ASCII letters.
	Letters map[Letter]Entry
	// Pairs holds common pairs of CJK characters, as first<<16|second, with the price of the second after the first.
	Pairs map[uint32]uint8
}

// An Entry gives a letter's class, and its price within that class.
type Entry struct {
	Class Class
	Price uint8
}

// Pack returns the tables as the file that this package embeds.
func Pack(list []Table) []byte {
	sizes := binary.LittleEndian.AppendUint32(nil, uint32(len(list)))
	var names, data []byte
	for _, t := range list {
		parts := [sections][]byte{[]byte(t.Name), signedBytes(t.Steps), signedBytes(t.Alone), packLetters(t.Letters), packPairs(t.Pairs)}
		for _, part := range parts {
			sizes = binary.LittleEndian.AppendUint32(sizes, uint32(len(part)))
		}
		names, data = append(names, parts[0]...), append(data, slices.Concat(parts[1:]...)...)
	}
	return slices.Concat(sizes, names, data)
}

func signedBytes(prices []int8) []byte {
	out := make([]byte, len(prices))
	for i, price := range prices {
		out[i] = byte(price)
	}
	return out
}

func packLetters(letters map[Letter]Entry) []byte {
	last := slices.Max(append(slices.Collect(maps.Keys(letters)), 'z'))
	var out []byte
	for i := range int(last) + 1 {
		l := Letter(i)
		e, own := letters[l]
		switch {
		case l == Gap, l >= 'a' && l <= 'z':
			e = Entry{Class: ASCIIClass(l)}
		case !own:
			e = Entry{Class: ForeignClass}
		}
		out = append(out, byte(e.Class), e.Price)
	}
	return out
}

func packPairs(pairs map[uint32]uint8) []byte {
	if len(pairs) == 0 {
		return nil
	}
	slots := 1 << bits.Len(uint(2*len(pairs)))
	out := make([]byte, pairSize*slots)
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		slot := firstSlot(key, slots)
		for binary.LittleEndian.Uint32(out[pairSize*slot:]) != 0 {
			slot = (slot + 1) & (slots - 1)
		}
		binary.LittleEndian.PutUint32(out[pairSize*slot:], key)
		out[pairSize*slot+4] = pairs[key]
	}
	return out
}
