package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
)

// favourites are characters that models type unasked.
var favourites = []rune("—–•→✓")

// lines returns what the model is told at the start. utf8fs is the command's name.
func lines(p *Project, utf8fs string) string {
	var text strings.Builder
	names := p.Encodings()
	stored := "in other encodings or with CRLF"
	if len(names) > 0 {
		stored = "in " + strings.Join(names, ", ")
	}
	fmt.Fprintf(&text, "utf8fs shows this project's files to you as UTF-8 with LF, but they are stored %s. ", stored)
	if p.ReadOnly {
		text.WriteString("Nothing in it can be changed.\n")
	} else {
		text.WriteString("Read and edit them as usual, and do not convert them: each save keeps the file's encoding and line endings.\n")
		fmt.Fprintf(&text, "A character that a file's encoding lacks cannot be stored%s. ", lacking(names))
		if p.Fold {
			text.WriteString("One that has a look-alike is stored as that. ")
		}
		fmt.Fprintf(&text, "Such a save fails (EIO, or \"failed to write\") and leaves the file unchanged. "+
			"Then run `%s log -n 1 .` for the character at fault, and write a look-alike or leave it out.\n", utf8fs)
	}
	fmt.Fprintf(&text, "Compilers, build tools and version control get the stored bytes by themselves. Use `%s raw -- COMMAND` "+
		"for a script that opens the project's files in a named encoding, and to make a program's garbled output readable.\n", utf8fs)
	return text.String()
}

// lacking gives examples for the commonest encoding that lacks any.
func lacking(names []string) string {
	for _, name := range names {
		enc, err := codec.Lookup(name)
		if err != nil {
			continue
		}
		if missing := slices.DeleteFunc(slices.Clone(favourites), enc.Has); len(missing) > 0 {
			return fmt.Sprintf(" (%s lacks emoji, and each of %s)", name, string(missing))
		}
	}
	return ""
}
