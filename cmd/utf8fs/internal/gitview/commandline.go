package gitview

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// commandLine is git's, in its parts.
type commandLine struct {
	// global are the options before the subcommand, except -C.
	global []string
	// dir is where -C leads.
	dir        string
	subcommand string
	args       []string
	// typed are the last of args, which no alias has added, in the slice that git gets if it is handed the command.
	typed []string
}

const valuedGlobals = "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source"

func parseCommandLine(args []string) *commandLine {
	c := &commandLine{dir: "."}
	c.take(args)
	c.typed = c.args
	return c
}

func (c *commandLine) take(args []string) {
	c.subcommand, c.args = "", nil
	for ; len(args) > 0; args = args[1:] {
		switch arg := args[0]; {
		case !strings.HasPrefix(arg, "-"):
			c.subcommand, c.args = arg, args[1:]
			return
		case listed("-h --help -v --version --exec-path --html-path --man-path --info-path", arg):
			return // these are commands themselves
		case !listed(valuedGlobals, arg) || len(args) == 1:
			c.global = append(c.global, arg)
		case arg == "-C":
			args = args[1:]
			c.dir = resolveIn(c.dir, args[0])
		default:
			c.global, args = append(c.global, args[:2]...), args[1:]
		}
	}
}

// resolveIn does not clean the path, as "link/.." is not "." for the kernel.
func resolveIn(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return dir + "/" + path
}

// ask returns what a git with the same global options prints, or "" if it fails.
func (c *commandLine) ask(git string, env []string, args ...string) string {
	cmd := exec.Command(git, slices.Concat(c.global, args)...)
	cmd.Dir, cmd.Env = c.dir, env
	out, _ := cmd.Output()
	return strings.TrimSuffix(string(out), "\n")
}

// expandAliases leaves alone an alias that runs a shell, and whatever git would refuse.
func (c *commandLine) expandAliases(git string, env []string) (runsShell bool) {
	ask := func(args ...string) string { return c.ask(git, env, args...) }
	for seen := []string{""}; rowOf(c.subcommand) == nil && !listed(plainCommands, c.subcommand) && !slices.Contains(seen, c.subcommand); {
		seen = append(seen, c.subcommand)
		alias := ask("config", "--get", "alias."+c.subcommand)
		if alias == "" || listed(ask("--list-cmds=main,others"), c.subcommand) {
			return false
		}
		words, err := shellquote.Split(alias)
		if err != nil || alias[0] == '!' {
			return alias[0] == '!'
		}
		c.take(append(words, c.args...))
	}
	return false
}

// has reports whether one of the listed options comes before any "--", with or without "=value".
func (c *commandLine) has(options string) bool {
	end := slices.Index(c.args, "--")
	if end < 0 {
		end = len(c.args)
	}
	return hasOption(c.args[:end], options)
}

func hasOption(args []string, options string) bool {
	names := strings.Fields(options)
	return slices.ContainsFunc(args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

// An option is one of a subcommand's.
type option struct {
	name string
	// words spell it, with its value.
	words []string
}

// parse tells the options from the operands. paths are what follows "--", and nil if there is none. valued
// lists the options whose value may be the next argument. Short options that are bundled are parted.
func (c *commandLine) parse(valued string) (options []option, operands, paths []string) {
	for args := c.args; len(args) > 0; args = args[1:] {
		arg := args[0]
		switch {
		case arg == "--":
			return options, operands, args[1:]
		case arg == "(" || arg == ")": // of git grep
			options = append(options, option{arg, []string{arg}})
			continue
		case len(arg) < 2 || arg[0] != '-':
			operands = append(operands, arg)
			continue
		}
		for len(arg) > 2 && arg[1] != '-' && !listed(valued+" -S -O -M -U", arg[:2]) && (arg[1] > '9' || arg[1] == '3') && arg[2] > '9' {
			options, arg = append(options, option{arg[:2], []string{arg[:2]}}), "-"+arg[2:]
		}
		o := option{words: []string{arg}}
		if o.name, _, _ = strings.Cut(arg, "="); arg[1] != '-' {
			o.name = arg[:2]
		}
		if listed(valued, arg) && len(args) > 1 {
			args = args[1:]
			o.words = append(o.words, args[0])
		}
		options = append(options, o)
	}
	return options, operands, nil
}

// spell returns the words of those options that are listed, and those of the others.
func spell(options []option, list string) (among, others []string) {
	for _, o := range options {
		if listed(list, o.name) {
			among = append(among, o.words...)
		} else {
			others = append(others, o.words...)
		}
	}
	return among, others
}

func anyListed(options []option, list string) bool {
	return slices.ContainsFunc(options, func(o option) bool { return listed(list, o.name) })
}
