package caller

import (
	"path"
	"slices"
	"strings"
)

// unversioned takes the version off a name such as python3.11 or x86_64-w64-mingw32-gcc-12-posix.
func unversioned(name string) string {
	name = strings.TrimSuffix(strings.TrimSuffix(name, "-posix"), "-win32")
	return strings.TrimRight(name, "0123456789.-")
}

// rowsNamed returns the rows that may describe an executable.
func rowsNamed(name string) []*row {
	known := byName().rows
	if strings.HasPrefix(name, "git-") {
		return known["git"]
	}
	if found := known[name]; found != nil {
		return found
	}
	name = unversioned(name)
	if found := known[name]; found != nil {
		return found
	}
	if found := known[name[strings.LastIndexByte(name, '-')+1:]]; found != nil && found[0].prefixed {
		return found
	}
	return nil
}

func interpreterNamed(name string) *interpreter {
	if found := byName().interpreters[name]; found != nil {
		return found
	}
	return byName().interpreters[unversioned(name)]
}

// goesByArguments reports whether two processes with this executable can be different programs.
func goesByArguments(name string) bool {
	return interpreterNamed(name) != nil || slices.ContainsFunc(rowsNamed(name), func(r *row) bool {
		return r.only != "" || r.commands != nil || r.message != ""
	})
}

// rowOfScript returns the row of what an interpreter runs, or nil. Windows programs come in any case.
func rowOfScript(script string) *row {
	for i := range rows {
		for name := range strings.FieldsSeq(rows[i].scripts) {
			isPackage := strings.HasSuffix(name, ".")
			if strings.EqualFold(script, name) || isPackage && strings.HasPrefix(script, name) {
				return &rows[i]
			}
		}
	}
	return nil
}

// scriptName returns the name under which the table would know a script, a jar, a module or a class.
func scriptName(arg string) string {
	name := arg[strings.LastIndexAny(arg, `/\`)+1:] // wine takes either
	if listed(".py .pl .sh .jar .dll .exe", strings.ToLower(path.Ext(name))) {
		return name[:len(name)-len(path.Ext(name))]
	}
	return name
}

// script is what an interpreter has been told to run.
type script struct {
	// args are the script and its arguments; none for code on the command line.
	args []string
	// searchPath is where its code is found, if the command line says.
	searchPath []string
}

func (in *interpreter) script(args []string) (s script) {
	for i := 1; i < len(args); i++ {
		arg, hasNext := args[i], i+1 < len(args)
		option, value, joined := strings.Cut(arg, "=")
		switch {
		case !strings.HasPrefix(arg, "-") && !listed(in.valued, arg):
			s.args = args[i:]
			return s
		case in.isInline(arg):
			return s
		case listed(in.named, arg) && hasNext:
			s.args = args[i+1:]
			return s
		case listed(in.searchPath, option) && joined:
			s.searchPath = append(s.searchPath, strings.Split(value, ":")...)
		case listed(in.searchPath, arg) && hasNext:
			i++
			s.searchPath = append(s.searchPath, strings.Split(args[i], ":")...)
		case listed(in.valued, arg):
			i++
		}
	}
	return s
}

// isInline also knows an option at the end of a cluster, as in bash -ec.
func (in *interpreter) isInline(arg string) bool {
	return !strings.HasPrefix(arg, "--") && listed(in.inline, "-"+arg[len(arg)-1:])
}

// subcommand finds it in a program's arguments, or in a name such as git-status.
func (r *row) subcommand(args []string) string {
	if len(args) == 0 {
		return ""
	}
	if command, ok := strings.CutPrefix(path.Base(args[0]), "git-"); ok {
		return command
	}
	for i := 1; i < len(args); i++ {
		if listed(r.valued, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}

// messageFiles returns the values of the row's message options, however they are spelled: -F f, -Ff, -qF f, --file=f.
func (r *row) messageFiles(args []string) (files []string) {
	for i, arg := range args {
		for option := range strings.FieldsSeq(r.message) {
			value, found := optionValue(arg, option)
			switch {
			case found && value != "":
				files = append(files, value)
			case found && i+1 < len(args):
				files = append(files, args[i+1])
			}
		}
	}
	return files
}

func optionValue(arg, option string) (value string, found bool) {
	if strings.HasPrefix(option, "--") {
		name, value, _ := strings.Cut(arg, "=")
		return value, name == option
	}
	if !strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "--") {
		return "", false
	}
	// In -mFix the F belongs to a message.
	switches, value, found := strings.Cut(arg[1:], option[1:])
	return value, found && !strings.ContainsAny(switches, "mcC")
}
