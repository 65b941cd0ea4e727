package caller

import (
	"path"
	"slices"
	"strings"
	"testing"
)

var options = Options{Dir: "/mnt", RawFor: []string{"gen.py", "/opt/tool", "hexdump"}, ViewFor: []string{"ninja", "lint.sh"}}

// started returns the last of a chain of command lines, each of which starts the next. A leading NAME=VALUE is a variable.
func started(chain string) *Program {
	p := &Program{}
	for i, line := range strings.Split(chain, " > ") {
		args, variable := strings.Fields(line), ""
		if strings.Contains(args[0], "=") {
			variable, args = args[0], args[1:]
		}
		p = options.decide(PID(i+1), &image{
			executable: args[0], args: args, startedAs: path.Base(args[0]), inMount: within(args[0], options.Dir),
			workDir: func() string { return "/mnt/sub" },
			variable: func(name string) string {
				if value, ok := strings.CutPrefix(variable, name+"="); ok {
					return value
				}
				return ""
			},
		}, p)
	}
	return p
}

func wantKinds(t *testing.T, chains map[kind][]string) {
	t.Helper()
	for want, list := range chains {
		for _, chain := range list {
			p, stored := started(chain), !slices.Contains([]kind{unlisted, textSearch, namedView, runCommand}, want)
			if p.kind != want || p.Stored() != stored {
				t.Errorf("%s: %s, and stored is %t; want %s", chain, p.Why(), p.Stored(), want)
			}
		}
	}
}

func TestTable(t *testing.T) {
	wantKinds(t, map[kind][]string{
		versionControl: {
			"git status", "/usr/lib/git-core/git-upload-pack .", "git -C grep log", "svn st", "jj", "cvs up", "fossil ci", "p4 submit",
			"python3.11 /usr/bin/hg ci", "python3 -W ignore -m mercurial", "chg st", "bash /shims/python3 /usr/bin/hg",
		},
		textSearch: {"git grep x", "git -c a=b --no-pager grep x"},
		compiler: {
			"cc", "x86_64-linux-gnu-gcc-12", "arm-none-eabi-g++", "x86_64-w64-mingw32-gcc-12-posix", "i686-w64-mingw32-windres", "clang-14", "cc1plus",
			"ppcx64", "javac A.java", "pdftex", "ccache cc", "bash /usr/bin/kotlinc", `wine C:\vc\cl.exe a.c`, `wine C:\VC\BIN\CL.EXE a.c`,
			"java -cp /opt/k.jar org.jetbrains.kotlin.daemon.KotlinCompileDaemon",
		},
		buildTool: {
			"make", "cmake --build .", "python3 /usr/bin/scons", "python3 -m mesonbuild.mesonmain", "sh ./configure", "sh /usr/bin/mvn package",
			"java -classpath /m/boot.jar -Dx=y org.codehaus.plexus.classworlds.launcher.Launcher", "java -jar gradle/wrapper/gradle-wrapper.jar",
			"java --add-opens a/b=c -cp /g.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.0", "go test ./...", "dotnet build", "dotnet /sdk/MSBuild.dll",
		},
		ownProgram: {
			"/mnt/app", "/mnt/build/bin/app", "php index.php", "java Main", "java -cp /lib/x.jar:classes Main", "java -jar ../app.jar", "java Main.java",
			"CLASSPATH=/mnt/classes java Main",
		},
		namedRaw:  {"hexdump", "/opt/tool", "python3 tools/gen.py", "bash /shims/python3 gen.py"},
		namedView: {"ninja", "sh lint.sh"},
		unlisted: {
			"bash", "rg make", "vim Makefile", "python3 edit.py make", "python3 -c hg", "bash -ec make", "node -e gradle", "clang-format", "clangd",
			"clang-tidy-14", "gofmt", "go fmt", "dotnet format", "/usr/bin/tool", "digit", "legit", "/mnt2/app", "/mnt/node_modules/.bin/esbuild",
			"/mnt/.venv/bin/ruff", "/mnt/vendor/bin/tool", "java -jar /opt/jdtls.jar", "CLASSPATH=/opt java Main", "utf8fs replace a b", "/mnt/bin/python3 edit.py",
		},
	})
}

func TestInheritance(t *testing.T) {
	wantKinds(t, map[kind][]string{
		buildTool:      {"bash > make > sh -c x > cat", "make > python3 gen.py", "make > cc > cc1"},
		compiler:       {"cc > as", "git commit > sh hook > cc"},
		ownProgram:     {"/mnt/app > sh -c x"},
		namedRaw:       {"python3 gen.py > cat"},
		rawCommand:     {"utf8fs raw -- sh > cat", "utf8fs raw -- x > git commit > vim", RawVariable + "=1 cat", "ninja > utf8fs raw -- x > cat"},
		versionControl: {"make > git commit", "ninja > git commit", "git commit > sh hook > git add"},
		namedView:      {"ninja > cc > cc1", "make > ninja > cc", "ninja > /mnt/app", "utf8fs raw -- x > sh lint.sh > cat"},
		unlisted: {
			"git commit > vim", "git log > less", "make > git commit > sh hook", "python3 /usr/bin/hg ci > nano",
			"make > utf8fs run -- x > bash", "utf8fs raw -- x > utf8fs run -- x > bash",
		},
	})
	if p := started("bash > make > sh -c x > cat"); p.Decider != 2 || p.Why() != "it runs under make, which is a build tool" {
		t.Errorf("process %d decided: %s", p.Decider, p.Why())
	}
}

func TestMessageFiles(t *testing.T) {
	for line, want := range map[string]bool{
		"git commit -F m": true, "git commit -qFm": true, "git tag -a v1 --file=d/m": true, "git commit --file m": true,
		"svn ci -F m": true, "python3 hg ci -l m": true, "fossil commit -M m": true,
		"git commit m": false, "git commit -mFix m": false, "git log -F m": false, "git commit -F other m": false,
	} {
		if got := started(line).ReadsMessage("m"); got != want {
			t.Errorf("%s: the file m is its message: %t, want %t", line, got, want)
		}
	}
}

func TestNoNameIsInTwoRows(t *testing.T) {
	for name, found := range byName().rows {
		if len(found) > 1 && slices.ContainsFunc(found, func(r *row) bool { return r.only == "" && r.startedAs == "" }) {
			t.Errorf("%s is in %d rows", name, len(found))
		}
	}
}
