// Package config gathers a mount's options from flags, fstab, the environment
// and config files. An option has one name and one parser in all of them.
package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec"
	"github.com/utf8fs/utf8fs/codec/format/docx"
	"github.com/utf8fs/utf8fs/fusefs/control"
	"github.com/utf8fs/utf8fs/records"
)

// An option is one setting. Its values are text wherever they come from.
type option struct {
	name, usage string
	// isSwitch marks an option that is true or false.
	isSwitch bool
	// isNumber marks an option that is a whole number.
	isNumber bool
	// separator is set for an option with several values, which add up. It
	// divides them in a variable.
	separator string
	// inSource lets a file in the source set the option.
	inSource bool
	set      func(o *control.Options, value string) error
	// get returns the values that set would need; none for the default.
	get func(o *control.Options) []string
}

var options = []*option{
	{
		name: "encoding", usage: "default encoding `ENC` for files with no BOM, pin, rule or declaration", inSource: true,
		set: func(o *control.Options, value string) (err error) {
			o.Encoding, err = Encoding(value)
			return err
		},
		get: func(o *control.Options) []string {
			if o.Encoding == nil {
				return nil
			}
			return []string{o.Encoding.Name()}
		},
	},
	{
		name: "rule", usage: "set the encoding and line ending of matching files: `GLOB=ENC[,crlf]`; a later rule wins", separator: ";", inSource: true,
		set: func(o *control.Options, value string) error {
			rule, err := records.ParseRule(value)
			o.Rules = append(o.Rules, rule)
			return err
		},
		get: func(o *control.Options) []string { return spell(o.Rules) },
	},
	{
		name: "exclude-encoding", usage: "never detect `ENC`; may be a list with commas", separator: ",", inSource: true,
		set: func(o *control.Options, value string) error {
			for name := range strings.SplitSeq(value, ",") {
				enc, err := Encoding(strings.TrimSpace(name))
				if err != nil {
					return err
				}
				o.Exclude = append(o.Exclude, enc)
			}
			return nil
		},
		get: func(o *control.Options) []string { return spell(o.Exclude) },
	},
	toggle("guess", "use the likeliest encoding when detection is unsure",
		func(o *control.Options) *bool { return &o.Guess }),
	choice("eol", "lf", "keep", "line endings in the view: `MODE` is lf (the default) or keep",
		func(o *control.Options) *bool { return &o.KeepEOL }),
	choice("declarations", "utf-8", "keep", "charset declarations in the view: `MODE` is utf-8 (the default) or keep",
		func(o *control.Options) *bool { return &o.KeepDeclarations }),
	choice("new-files", "neighbours", "utf-8", "encoding of new files: `MODE` is neighbours (like nearby files, the default) or utf-8",
		func(o *control.Options) *bool { return &o.NewUTF8 }),
	toggle("fold", "store a look-alike for a character that the file's encoding lacks",
		func(o *control.Options) *bool { return &o.Fold }),
	toggle("read-only", "mount read-only",
		func(o *control.Options) *bool { return &o.ReadOnly }),
	toggle("allow-other", "let other users access the mount, subject to file permissions",
		func(o *control.Options) *bool { return &o.AllowOther }),
	programs("raw-for", "give `PROGRAM` and its children the stored bytes, as git and compilers get them", true,
		func(o *control.Options) *[]string { return &o.RawFor }),
	programs("view-for", "give `PROGRAM` and its children UTF-8, even if they would get the stored bytes", false,
		func(o *control.Options) *[]string { return &o.ViewFor }),
	toggle("archives", "show each archive NAME also as a read-only folder NAME.d",
		func(o *control.Options) *bool { return &o.Siblings.Archives }),
	toggle("documents", "show each Word document NAME.docx also as Markdown, NAME.docx.md",
		func(o *control.Options) *bool { return &o.Siblings.Documents }),
	{
		name: "track-changes", usage: "store edits of Word documents as revisions; unset, each document decides", isSwitch: true,
		set: func(o *control.Options, value string) error {
			on, err := strconv.ParseBool(value)
			if err != nil {
				return fmt.Errorf("%q is neither false nor true", value)
			}
			o.Documents.Tracking = docx.TrackOff
			if on {
				o.Documents.Tracking = docx.TrackOn
			}
			return nil
		},
		get: func(o *control.Options) []string {
			if o.Documents.Tracking == docx.TrackAsDocument {
				return nil
			}
			return []string{strconv.FormatBool(o.Documents.Tracking == docx.TrackOn)}
		},
	},
	{
		name: "author", usage: "name `NAME` as the author of revisions and new Word documents (default utf8fs)",
		set: func(o *control.Options, value string) error {
			if strings.TrimSpace(value) == "" {
				return errors.New("the name is missing")
			}
			o.Documents.Author = value
			return nil
		},
		get: func(o *control.Options) []string {
			if o.Documents.Author == "" {
				return nil
			}
			return []string{o.Documents.Author}
		},
	},
	limit("max-docx-bytes", "refuse a Word document of more than `N` bytes, packed or unpacked (default 64 MiB)",
		func(o *control.Options) *int64 { return &o.Documents.MaxBytes }),
	limit("max-markdown-chars", "refuse a save that adds more than `N` characters to a Word document (default 1000000)",
		func(o *control.Options) *int64 { return &o.Documents.MaxChars }),
	{
		name: "password-file", usage: "try each line of `FILE` as the password of an encrypted archive",
		set: func(o *control.Options, value string) (err error) {
			if value == "" {
				return errors.New("the file's name is missing")
			}
			o.PasswordFile, err = filepath.Abs(value)
			return err
		},
		get: func(*control.Options) []string { return nil }, // a server is handed the passwords themselves
	},
	{
		name: "log", usage: "keep the log in `FILE` instead of the state folder",
		set: func(o *control.Options, value string) (err error) {
			if value == "" {
				return errors.New("the file's name is missing")
			}
			o.LogPath, err = filepath.Abs(value)
			return err
		},
		get: func(o *control.Options) []string {
			if o.LogPath == "" || o.LogPath == records.OpenState(o.StateDir).LogPath() {
				return nil
			}
			return []string{o.LogPath}
		},
	},
}

// Encoding returns the encoding of a name. A name that implies a BOM, such as
// utf8bom, gives its encoding.
func Encoding(name string) (*codec.Encoding, error) {
	if strings.Contains(name, ",") {
		return codec.Lookup(name)
	}
	form, err := codec.ParseForm(name)
	return form.Encoding, err
}

func spell[T fmt.Stringer](values []T) []string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = value.String()
	}
	return words
}

// programs returns an option that is a list of programs.
func programs(name, usage string, inSource bool, field func(*control.Options) *[]string) *option {
	return &option{
		name: name, usage: usage, separator: ",", inSource: inSource,
		set: func(o *control.Options, value string) error {
			for program := range strings.SplitSeq(value, ",") {
				if program = strings.TrimSpace(program); program == "" {
					return errors.New("a program's name is missing")
				}
				*field(o) = append(slices.Clip(*field(o)), program)
			}
			return nil
		},
		get: func(o *control.Options) []string { return *field(o) },
	}
}

// choice returns an option that is one of two words.
func choice(name, usual, other, usage string, field func(*control.Options) *bool) *option {
	return &option{
		name: name, usage: usage,
		set: func(o *control.Options, value string) error {
			is := func(word string) bool {
				return strings.EqualFold(value, word) || strings.EqualFold(value, strings.ReplaceAll(word, "-", ""))
			}
			if *field(o) = is(other); !is(other) && !is(usual) {
				return fmt.Errorf("%q is neither %s nor %s", value, usual, other)
			}
			return nil
		},
		get: func(o *control.Options) []string {
			if !*field(o) {
				return nil
			}
			return []string{other}
		},
	}
}

func toggle(name, usage string, field func(*control.Options) *bool) *option {
	opt := choice(name, "false", "true", usage, field)
	setWord := opt.set
	opt.isSwitch, opt.set = true, func(o *control.Options, value string) error {
		if on, err := strconv.ParseBool(value); err == nil {
			value = strconv.FormatBool(on)
		}
		return setWord(o, value)
	}
	return opt
}

// limit returns an option that is a positive number. A field of 0 stands for the default.
func limit(name, usage string, field func(*control.Options) *int64) *option {
	return &option{
		name: name, usage: usage, isNumber: true,
		set: func(o *control.Options, value string) error {
			n, err := strconv.ParseInt(strings.ReplaceAll(value, "_", ""), 10, 64)
			if err != nil || n < 1 {
				return fmt.Errorf("%q is not a positive number", value)
			}
			*field(o) = n
			return nil
		},
		get: func(o *control.Options) []string {
			if *field(o) == 0 {
				return nil
			}
			return []string{strconv.FormatInt(*field(o), 10)}
		},
	}
}

// find returns the option of a name, or nil. Underscores count as hyphens, and
// an option with several values may be named in the plural.
func find(name string) *option {
	name = strings.ReplaceAll(name, "_", "-")
	for _, opt := range options {
		if name == opt.name || opt.separator != "" && name == opt.name+"s" {
			return opt
		}
	}
	return nil
}

// names lists the options, or those that a file in the source may set.
func names(inSource bool) string {
	var list []string
	for _, opt := range options {
		if opt.inSource || !inSource {
			list = append(list, opt.name)
		}
	}
	slices.Sort(list)
	return strings.Join(list, ", ")
}

// Args returns the flags that give o.
func Args(o control.Options) []string {
	var args []string
	for _, opt := range options {
		for _, value := range opt.get(&o) {
			if opt.isSwitch && value == "true" {
				args = append(args, "--"+opt.name)
			} else {
				args = append(args, "--"+opt.name+"="+value)
			}
		}
	}
	return args
}
