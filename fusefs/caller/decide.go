package caller

import (
	"path"
	"slices"
	"strings"
)

// RawVariable marks the processes that utf8fs raw has started, also once they have outlived it.
const RawVariable = "UTF8FS_STARTED_RAW"

// Options are what the user adds to the table, and the mount's place.
type Options struct {
	// RawFor and ViewFor hold names of programs or scripts, or paths of executables.
	RawFor, ViewFor []string
	// Dir is the mount point.
	Dir string
}

// Unannounced reports whether a program that gets the stored bytes may take a
// size from the kernel's cache before the mount has heard of it.
func (o *Options) Unannounced() bool {
	return slices.ContainsFunc(o.RawFor, func(program string) bool { return listed(sizesFirst, unversioned(path.Base(program))) })
}

// image is what a process runs.
type image struct {
	executable string
	// args is nil where they make no difference.
	args []string
	// startedAs is the name that it was started by, a script's too.
	startedAs string
	// inMount says that the executable is a file of the mount, wherever the process sees that.
	inMount bool
	// workDir and variable are asked only if needed.
	workDir  func() string
	variable func(name string) string
}

// Named returns the program that a command line would start in the mount point, with no parent to inherit from.
func (o *Options) Named(args []string) *Program {
	return o.decide(0, &image{
		executable: args[0], args: args, startedAs: path.Base(args[0]), inMount: within(args[0], o.Dir),
		workDir: func() string { return o.Dir }, variable: func(string) string { return "" },
	}, &Program{})
}

// decide returns the answer for a process. parent is a zero Program if there is nothing to inherit.
func (o *Options) decide(pid PID, im *image, parent *Program) *Program {
	p := o.own(im, parent)
	p.PID, p.Decider = pid, pid
	switch {
	case p.kind == runCommand:
	case p.kind == rawCommand:
		p.passes = passesAllStored
	case p.kind == namedView:
		p.passes = passesView
	case parent.passes == passesAllStored:
		p.inherit(parent)
	case parent.passes != passesView && im.variable(RawVariable) != "":
		p.inherit(&Program{kind: rawCommand, Name: "utf8fs", Decider: pid, passes: passesAllStored})
	case p.kind == versionControl, p.kind == gitWrapper: // under view-for too, or it would record the view
	case parent.passes != passesNothing:
		p.inherit(parent)
	case p.Stored():
		p.passes = passesStored
	}
	return p
}

func (p *Program) inherit(parent *Program) {
	if p.passes = parent.passes; p.passes == passesView {
		p.Traits &^= WantsStored | ReadsWorkTree
	} else {
		p.Traits |= WantsStored | ReadsWorkTree
	}
	p.kind, p.Decider, p.deciderName = parent.kind, parent.Decider, parent.deciderName
	if p.deciderName == "" {
		p.deciderName = parent.Name
	}
}

// own returns what the table says of the process itself.
func (o *Options) own(im *image, parent *Program) *Program {
	p := &Program{Name: path.Base(im.executable)}
	names := []string{p.Name, unversioned(p.Name), im.executable, im.startedAs}
	in := interpreterNamed(p.Name)
	for _, r := range rowsNamed(p.Name) {
		if (r.only == "" || listed(r.only, r.subcommand(im.args))) && (r.startedAs == "" || r.startedAs == im.startedAs) {
			p.take(r, im.args, parent)
		}
	}
	if in != nil && p.kind == unlisted {
		names = append(names, o.takeScript(p, in, im, parent)...)
	} else if im.inMount && rowsNamed(p.Name) == nil && o.IsProjects(im.executable) {
		p.take(&row{kind: ownProgram}, nil, parent)
	}
	switch isNamed := func(name string) bool { return slices.Contains(names, name) }; {
	case p.kind == rawCommand, p.kind == runCommand:
	case slices.ContainsFunc(o.ViewFor, isNamed):
		p.kind, p.Traits = namedView, p.Traits&MakesSandbox
	case p.kind != versionControl && slices.ContainsFunc(o.RawFor, isNamed):
		p.kind, p.Traits = namedRaw, p.Traits|WantsStored|ReadsWorkTree
	}
	return p
}

// takeScript looks up what an interpreter runs, and returns the names that the user may know it by.
func (o *Options) takeScript(p *Program, in *interpreter, im *image, parent *Program) (names []string) {
	s := in.script(im.args)
	if len(s.args) == 0 {
		return nil
	}
	name := scriptName(s.args[0])
	if inner := interpreterNamed(name); inner != nil && inner != in { // a shim, as pyenv and asdf have
		shimmed := *im
		shimmed.args = s.args
		return o.takeScript(p, inner, &shimmed, parent)
	}
	if r := rowOfScript(name); r != nil {
		p.Name = name
		p.take(r, s.args, parent)
	} else if in.searchPath != "" && o.hasCodeInMount(s, im) {
		p.take(&row{kind: ownProgram}, nil, parent)
	}
	return []string{s.args[0], path.Base(s.args[0]), name}
}

// hasCodeInMount is for a JVM, which runs a jar, a source file, or a class on its class path.
func (o *Options) hasCodeInMount(s script, im *image) bool {
	places := s.searchPath
	if listed(".jar .java", path.Ext(s.args[0])) {
		places = s.args[:1]
	} else if places == nil {
		places = strings.Split(im.variable("CLASSPATH"), ":") // an empty entry is the working folder
	}
	return slices.ContainsFunc(places, func(place string) bool {
		if !path.IsAbs(place) {
			place = path.Join(im.workDir(), place)
		}
		return within(path.Clean(place), o.Dir) && o.IsProjects(place+"/")
	})
}

func (p *Program) take(r *row, args []string, parent *Program) {
	p.kind, p.Traits, p.command = r.kind, r.traits, r.subcommand(args)
	if r.kind != unlisted && r.kind != runCommand {
		p.Traits |= WantsStored | ReadsWorkTree
	}
	for _, c := range r.commands {
		handedOver := parent.Has(KeepsHistory) && listed(c.unlessUnder, parent.command)
		if listed(c.names, p.command) && !handedOver {
			p.Traits = p.Traits&^c.lacks | c.has
		}
	}
	switch {
	case r.kind == gitWrapper:
		p.Traits &^= ReadsWorkTree // it opens what it needs
	case r.kind != versionControl:
	case !p.Stored():
		p.kind = textSearch
	case listed("commit ci tag merge notes commit-tree import", p.command):
		p.messages = r.messageFiles(args)
		fallthrough
	default:
		p.Traits |= KeepsHistory
	}
}

// IsProjects reports whether an executable of the mount, at an absolute path or
// one from its root, is the project's own.
func (o *Options) IsProjects(executable string) bool {
	dir := path.Dir(strings.TrimPrefix(executable, o.Dir+"/"))
	for name := range strings.SplitSeq(dir, "/") {
		if listed(notTheProjects, name) || strings.HasPrefix(name, ".") && name != "." {
			return false
		}
	}
	return true
}

func within(name, dir string) bool {
	return dir != "" && (name == dir || strings.HasPrefix(name, dir+"/"))
}
