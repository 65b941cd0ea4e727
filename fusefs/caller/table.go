package caller

import (
	"strings"
	"sync"
)

// kind is why a program gets what it gets.
type kind uint8

const (
	unlisted kind = iota
	versionControl
	textSearch
	compiler
	buildTool
	ownProgram
	namedRaw
	namedView
	gitWrapper
	rawCommand
	runCommand
	readingCommand
)

func (k kind) String() string {
	return [...]string{
		unlisted:       "not in the table",
		versionControl: "version control",
		textSearch:     "a search for text",
		compiler:       "a compiler, assembler or resource tool",
		buildTool:      "a build tool",
		ownProgram:     "one of the project's own programs",
		namedRaw:       "named by raw-for",
		namedView:      "named by view-for",
		gitWrapper:     "utf8fs in git's place",
		rawCommand:     "the command utf8fs raw",
		runCommand:     "the command utf8fs run",
		readingCommand: "a command of utf8fs that decodes for itself",
	}[k]
}

// A row describes programs that get the same answer. Its lists are divided by spaces.
type row struct {
	kind kind
	// names are those of executables, without a version such as -12 or 3.11.
	names string
	// prefixed lets a name follow a target, as in arm-none-eabi-gcc.
	prefixed bool
	// scripts are the names under which an interpreter runs the program: a script
	// or a jar without its extension, a module, or the start of a class name.
	scripts string
	// only limits the row to some subcommands.
	only string
	// startedAs limits it to a program that was started by this name, through a link.
	startedAs string
	// valued are the options before the subcommand that take a value.
	valued   string
	commands []command
	// message are the options that name a file with a commit message.
	message string
	traits  Trait
}

// A command gives traits to some subcommands, and takes others away.
type command struct {
	names      string
	has, lacks Trait
	// unlessUnder are the subcommands of a parent that hands over stored bytes of its own.
	unlessUnder string
}

// gitsOwnPatches are the commands that run git apply on what git diff gave them.
const gitsOwnPatches = "add add--interactive checkout commit rebase reset restore stash pull am"

var rows = []row{
	{
		kind: versionControl, names: "git", message: "-F --file -t --template", traits: RereadsMessage,
		valued: "-C -c --git-dir --work-tree --namespace --super-prefix --config-env --attr-source",
		commands: []command{
			{names: "grep", lacks: WantsStored | ReadsWorkTree},
			{names: "apply am", has: AppliesPatch | StagesText, unlessUnder: gitsOwnPatches},
			{names: "update-index", has: StagesText, unlessUnder: gitsOwnPatches},
			{names: "hash-object", has: HashesInput},
			{names: "diff", has: ComparesFiles},
			{names: "status", has: ChecksStatus},
			// Prompts and editors run these all the time.
			{
				names: "rev-parse rev-list log show branch config cat-file for-each-ref show-ref symbolic-ref " +
					"remote remote-http remote-https fetch push ls-tree merge-base check-ignore version",
				lacks: ReadsWorkTree,
			},
		},
	},
	{kind: versionControl, names: "svn svnversion svnmucc", message: "-F --file", commands: []command{{names: "patch", has: AppliesPatch}}},
	{
		kind: versionControl, names: "hg chg rhg sl", scripts: "hg mercurial", valued: "-R --repository --cwd --config", message: "-l --logfile",
		commands: []command{{names: "import patch", has: AppliesPatch}},
	},
	{kind: versionControl, names: "fossil", message: "-M --message-file"},
	{kind: versionControl, names: "cvs", message: "-F"},
	{kind: versionControl, names: "bzr brz", scripts: "bzr brz breezy", message: "-F --file", commands: []command{{names: "patch", has: AppliesPatch}}},
	{kind: versionControl, names: "jj p4 darcs pijul"},

	{
		kind: compiler, prefixed: true,
		names: "cc c++ gcc g++ cpp clang clang++ clang-cl gfortran f77 f95 flang flang-new gdc gnat gnatmake as ld ld.bfd ld.gold ld.lld " +
			"windres windmc widl fpc",
	},
	{
		kind: compiler,
		names: "cc1 cc1plus cc1obj cc1objplus f951 gnat1 tcc sdcc icc icx icpx ifort ifx nvcc wcc wcc386 wcl wcl386 owcc dmd ldc2 " +
			"ppcx64 ppc386 ppca64 ppcarm ppcrossx64 ppcross386 fpcres fbc cobc javac rustc swiftc mcs csc " +
			"nasm yasm fasm jwasm uasm ca65 cc65 llvm-rc wrc rcc moc uic bison flex " +
			"tex etex pdftex xetex luatex luahbtex ptex eptex uptex euptex bibtex pbibtex makeindex mendex " +
			"ccache sccache distcc icecc",
		scripts: "kotlinc scalac ecj emcc em++ latexmk com.sun.tools.javac. org.jetbrains.kotlin.preloading. org.jetbrains.kotlin.cli. " +
			"org.jetbrains.kotlin.daemon. org.eclipse.jdt.internal.compiler. scala.tools.nsc. dotty.tools.dotc. mcs csc vbc VBCSCompiler " +
			"cl rc ml bcc32 dcc32 vb6",
	},
	{
		kind: buildTool,
		names: "make gmake bmake pmake remake mingw32-make wmake ninja samu cmake ctest cpack qmake xmake premake bazel bazel-real " +
			"jam bjam b2 lazbuild muon mvnd msbuild",
		scripts: "meson mesonbuild. scons waf configure config.status autoconf automake autoreconf " +
			"ant mvn mvnw gradle gradlew sbt sbt-launch gradle-wrapper maven-wrapper msbuild xbuild nmake " +
			"org.apache.tools.ant. org.codehaus.plexus.classworlds. org.apache.maven. org.mvndaemon. org.gradle. worker.org.gradle.",
	},
	{kind: buildTool, names: "go cargo dotnet", only: "build test run install bench check vet generate msbuild publish pack"},
	{kind: ownProgram, names: "php php-cgi php-fpm"},
	{kind: rawCommand, names: "utf8fs", only: "raw"},
	{kind: runCommand, names: "utf8fs", only: "run"},
	{kind: readingCommand, names: "utf8fs", only: "textconv scan"}, // a mount may cover its source
	{kind: gitWrapper, names: "utf8fs", startedAs: "git"},          // last, as git's arguments may look like a command of ours
	{names: "bwrap", traits: MakesSandbox},
	{names: "cp tar bsdtar rsync cpio bsdcpio pax scp zip 7z 7za 7zz chmod chown chgrp du", traits: SkipsSiblings},
	{names: "rm mv", traits: SkipsSiblings | RemovesFiles},
}

// An interpreter is known by what it runs.
type interpreter struct {
	names string
	// valued are the options that take a value, named those whose value is what it runs, and inline those whose value is code.
	valued, named, inline string
	// searchPath are the options that say where its programs are found.
	searchPath string
}

var interpreters = []interpreter{
	{names: "python pypy", valued: "-W -X --check-hash-based-pycs", named: "-m", inline: "-c"},
	{names: "sh bash dash zsh ksh", valued: "-o -O +o", inline: "-c"},
	{names: "perl ruby node", inline: "-e -E -p"},
	{names: "mono mono-sgen dotnet wine wine64 wine-preloader wine64-preloader"},
	{
		names: "java", named: "-jar -m --module", searchPath: "-cp -classpath --class-path -p --module-path",
		valued: "--add-opens --add-exports --add-modules --add-reads --patch-module --upgrade-module-path --enable-native-access --source",
	},
}

// sizesFirst are the tools that ask for a file's size before, or without, any request that would show them.
const sizesFirst = "stat ls du find test [ wc cmp diff tar rsync cp sh bash dash python perl node"

// buildFiles are the names that a build looks up before it reads any source.
const buildFiles = "Makefile makefile GNUmakefile build.ninja CMakeLists.txt meson.build SConstruct configure " +
	"build.xml pom.xml build.gradle build.gradle.kts settings.gradle go.mod Cargo.toml"

// IsBuildFile reports whether looking this name up may be the first sign of a build.
func IsBuildFile(name string) bool { return listed(buildFiles, name) }

// notTheProjects are the folders whose executables are tools that the project uses. Dot-folders count too.
const notTheProjects = "node_modules vendor venv site-packages"

// listed reports whether word is in a list that spaces divide.
func listed(list, word string) bool {
	for item := range strings.FieldsSeq(list) {
		if item == word {
			return true
		}
	}
	return false
}

type index struct {
	rows         map[string][]*row
	interpreters map[string]*interpreter
}

var byName = sync.OnceValue(func() index {
	x := index{map[string][]*row{}, map[string]*interpreter{}}
	for i := range rows {
		for name := range strings.FieldsSeq(rows[i].names) {
			x.rows[name] = append(x.rows[name], &rows[i])
		}
	}
	for i := range interpreters {
		for name := range strings.FieldsSeq(interpreters[i].names) {
			x.interpreters[name] = &interpreters[i]
		}
	}
	return x
})
