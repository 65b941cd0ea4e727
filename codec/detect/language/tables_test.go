package language

import "testing"

func TestPackedTablesPriceAsTheySay(t *testing.T) {
	const classes, han = int(OwnClasses) + 1, OwnClasses
	table := Table{
		Name: "test", Alone: make([]int8, classes), Steps: make([]int8, classes*classes),
		Letters: map[Letter]Entry{}, Pairs: map[uint32]uint8{},
	}
	table.Steps[int(GapClass)*classes+int(han)], table.Alone[han] = -3, -2
	for i := range Letter(500) {
		table.Letters['一'+i] = Entry{han, 40}
		table.Pairs['一'<<16|uint32('一'+i)] = uint8(i % 40)
	}
	m := parse(string(Pack([]Table{{Name: "empty"}, table})))["test"]
	for i := range Letter(500) {
		if got, want := m.Price([]Letter{'一', '一' + i}), 37+int(i%40); got != want {
			t.Fatalf("pair %d costs %d, want %d", i, got, want)
		}
	}
	if got := m.Price([]Letter{'丁', '一'}); got != 37+40+unusualPair {
		t.Errorf("an unusual pair costs %d", got)
	}
	if got := m.Price([]Letter{'一', Gap, 'a'}); got != 35 {
		t.Errorf("a word of one letter costs %d", got)
	}
	for l, want := range map[Letter]bool{'a': true, '一': true, 'é': false, '龍': false} {
		if _, own := m.Own(l); own != want {
			t.Errorf("Own(%c) is %v", l, own)
		}
	}
}
