package codec

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPythonsAliasesAreKnown(t *testing.T) {
	out, err := exec.Command("python3", "-ISc", "from encodings.aliases import aliases\nfor pair in aliases.items(): print(*pair)").Output()
	if err != nil {
		t.Fatal(err)
	}
	supported := 0
	for line := range strings.Lines(string(out)) {
		alias, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if want, err := Lookup(name); err == nil {
			if got, _ := Lookup(alias); got != want {
				t.Errorf("%s gives %v, want %v", alias, got, want)
			}
			supported++
		}
	}
	if supported < 200 {
		t.Errorf("only %d aliases are of supported encodings", supported)
	}
}
