package caller

import "testing"

func TestUtf8fsAsGit(t *testing.T) {
	for _, command := range []string{"grep", "am", "run", "raw"} {
		wrapper := options.decide(1, &image{
			executable: "/bin/utf8fs", args: []string{"git", command}, startedAs: "git", variable: func(string) string { return "" },
		}, &Program{})
		if wrapper.kind != gitWrapper || !wrapper.Stored() || wrapper.Has(ReadsWorkTree|KeepsHistory) || wrapper.passes != passesNothing {
			t.Errorf("git %s: %s, with the traits %b, and passes on %d", command, wrapper.Why(), wrapper.Traits, wrapper.passes)
		}
	}
}
