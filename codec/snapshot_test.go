package codec

import (
	"encoding/binary"
	"flag"
	"os"
	"testing"
)

var update = flag.Bool("update", false, "rewrite snapshot.bin")

// startsLongCode reports whether two bytes can begin a code of three or four.
func startsLongCode(e *Encoding, lead, next byte) bool {
	return e == EUCJP && lead == eucJPTripleLead || e == GB18030 && next >= '0' && next <= '9'
}

func takeSnapshot(out []byte, e *Encoding) []byte {
	tables := e.scheme()
	for c := 0x8000; c <= 0xFFFF; c++ {
		lead, next := byte(c>>8), byte(c)
		entry, size := tables.decodeRune([]byte{lead, next})
		if startsLongCode(e, lead, next) || size == 2 && entry > 0xFFFF {
			entry = askTables
		} else if size < 2 {
			entry = noCharacter
		}
		out = binary.BigEndian.AppendUint16(out, uint16(entry))
	}
	for b := 0x80; b <= 0xFF; b++ {
		r, _ := tables.decodeRune([]byte{byte(b)})
		if _, escaped := Unescape(r); escaped {
			r = noCharacter
		}
		out = binary.BigEndian.AppendUint16(out, uint16(r))
	}
	return out
}

func TestSnapshot(t *testing.T) {
	if *update {
		var file []byte
		for _, e := range snapshotted {
			file = takeSnapshot(file, e)
		}
		if err := os.WriteFile("snapshot.bin", file, 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, e := range snapshotted {
		for c := 0x8000; c <= 0xFFFF; c++ {
			for _, p := range [][]byte{{byte(c >> 8)}, {byte(c >> 8), byte(c)}, {byte(c >> 8), byte(c), 0xB1, '5'}} {
				want, wantSize := e.scheme().decodeRune(p)
				if r, size := e.DecodeRune(p); r != want || size != wantSize {
					t.Fatalf("%s % X is %U in the snapshot and %U in the tables; run: go generate ./codec", e, p, r, want)
				}
			}
		}
	}
}
