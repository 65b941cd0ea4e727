//go:build tools

// These tests need programs that are slow, or that Debian lacks: a JDK, ant, mvn (with Debian's junit5, compiler and
// resources plugins), gradle, fpc, jj and npm. They download go-git and isomorphic-git. Run them with
//
//	go test -tags tools ./fusefs -run Tools

package fusefs_test

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/utf8fs/utf8fs/fusefs/mounttest"
)

func TestToolsBuild(t *testing.T) {
	project := maps.Clone(buildable)
	maps.Copy(project, files{
		"java/Main.java": commented("class Main { public static void main(String[] a) { System.out.print(\"中国象棋\".hashCode()); } }\n"),
		"res/data.txt":   gbkFile.stored,
		"main.pas":       commented("begin write('中国象棋') end.\n"),
		"build.xml":      `<project><javac srcdir="java" destdir="${out}" encoding="GBK" includeantruntime="no"/><copy file="res/data.txt" todir="${out}"/></project>`,
		"build.gradle": "apply plugin: 'java'\nbuildDir = System.getenv('OUT')\ncompileJava.options.encoding = 'GBK'\n" +
			"sourceSets.main { java.srcDirs = ['java']; resources.srcDirs = ['res'] }\n",
		"pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version>
			<properties><project.build.sourceEncoding>GBK</project.build.sourceEncoding>
			<maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
			<build><directory>${env.OUT}</directory><sourceDirectory>java</sourceDirectory><resources><resource><directory>res</directory></resource></resources></build></project>`,
	})
	const (
		sum    = `; sum() { utf8fs raw -- sh -c 'cksum < "$0"' "$1"; }; sum `
		gradle = `export GRADLE_USER_HOME=$HOME/gradle; trap 'gradle --stop > /dev/null' EXIT; for _ in 1 2; do rm -rf "${OUT:?}"/*; cat java/* res/* > /dev/null
			gradle -q --offline --project-cache-dir "$HOME/gradle/project" classes > /dev/null 2>&1; java -cp $OUT/classes/java/main Main; done`
		mvn = `plugin() { echo "org.apache.maven.plugins:maven-$1-plugin:$(ls /usr/share/maven-repo/org/apache/maven/plugins/maven-$1-plugin | head -1)"; }
			mvn -q -o -Dmaven.repo.local=/usr/share/maven-repo "$(plugin resources):resources" "$(plugin compiler):compile"; java -cp $OUT/classes Main`
	)
	compareBuilds(t, project, map[string]string{
		"javac":  `javac -encoding GBK -d $OUT Main.java; java -cp .:$OUT Main`,
		"fpc":    `fpc -v0 -l- -FE$OUT main.pas > /dev/null 2>&1; $OUT/main`,
		"ant":    `ant -q -Dout=$OUT > /dev/null; java -cp $OUT Main` + sum + `$OUT/data.txt`,
		"mvn":    mvn + sum + `$OUT/classes/data.txt`,
		"gradle": gradle + sum + `$OUT/resources/main/data.txt`,
	})
}

func TestToolsKeepHistory(t *testing.T) {
	checkVersionControls(t, map[string]versionControl{"jj": {
		start:   `jj git init; jj commit -m one`,
		changed: `jj diff --name-only`, diff: `jj diff --git`,
		commit: `jj commit -m "$(cat msg.txt)" f.c`, lastMessage: `jj log -r @-`,
		show: `jj file show -r @- f.c`, revert: `jj restore f.c`,
	}})
}

func TestToolsWithAGitLibrary(t *testing.T) {
	dir := t.TempDir()
	for name, text := range (files{
		"go.mod": "module commit\n",
		"main.go": `package main
			import ("log"; "github.com/go-git/go-git/v5"; "github.com/go-git/go-git/v5/plumbing/object")
			func must[T any](v T, err error) T { if err != nil { log.Fatal(err) }; return v }
			func main() { w := must(must(git.PlainOpen(".")).Worktree()); must(w.Add("f.c"))
				must(w.Commit("two", &git.CommitOptions{Author: &object.Signature{Name: "t"}})) }`,
		"commit.js": `const git = require("isomorphic-git"), fs = require("fs"), dir = "."
			git.add({fs, dir, filepath: "f.c"}).then(() => git.commit({fs, dir, message: "two", author: {name: "t"}}))`,
	}) {
		mounttest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	(&mounttest.Tree{T: t}).Run(dir, "go get github.com/go-git/go-git/v5@v5.16.2 && go build -mod=mod && npm install --prefix . isomorphic-git@1")
	scenarios := map[string]scenario{}
	for name, command := range map[string]string{"go-git": dir + "/commit", "isomorphic-git": "node " + dir + "/commit.js"} {
		scenarios[name] = libraryCommits(command)
		scenarios[name+" under raw"] = inRepository("echo '// 新增' >> f.c; utf8fs raw -- "+command+"; stores f.c; clean", nil)
	}
	play(t, scenarios)
}
