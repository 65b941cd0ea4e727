//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
)

const npmPackages, filesPerPackage = 100, 20

var npmInstall = []string{"npm", "install", "--offline", "--no-audit", "--no-fund", "--no-update-notifier"}

// npmRow installs generated packages into a project in GBK, and removes them again.
func (b *bench) npmRow(project *tree) row {
	in := &input{b: b, label: fmt.Sprint(npmPackages*filesPerPackage, " files"), name: fmt.Sprint("npm-", npmPackages)}
	in.fill = func() error {
		if err := project.ready(); err != nil {
			return err
		}
		random := rand.New(rand.NewPCG(5, 5))
		var dependencies []string
		for i := range npmPackages {
			name := fmt.Sprint("package", i)
			if err := writePackage(random, in, name); err != nil {
				return err
			}
			dependencies = append(dependencies, fmt.Sprintf("%q: %q", name, "file:"+in.path(name+".tgz")))
		}
		return errors.Join(b.do("", "cp", "-r", project.stored(), in.path("project")),
			writeText(in.path("project", "package.json"), `{"dependencies": {`+strings.Join(dependencies, ", ")+"}}\n"),
			b.commit(in.path("project")))
	}
	return in.row("npm install", func() ([]line, error) {
		places, err := b.workplaces(in.path("project"), noTarget, noSlower)
		if err != nil {
			return nil, err
		}
		var entrants []*entrant
		for _, p := range places {
			entrants = append(entrants, &entrant{
				name: p.name, target: p.target, warm: true, run: b.command(p.dir, npmInstall...),
				check: b.succeeds(p.source, "diff", "-rq", "-x", ".bin", "-x", ".package-lock.json", "node_modules", in.path("packages")),
				then: &entrant{
					name: "rm -r node_modules", run: b.command(p.dir, "rm", "-r", "node_modules"),
					check: b.succeeds(p.source, "test", "!", "-e", "node_modules"),
				},
			})
		}
		return b.raceFor(agentTime, entrants...)
	})
}

// writePackage writes one, unpacked and packed. As on npm, a few of its files have CRLF or more than ASCII.
func writePackage(random *rand.Rand, in *input, name string) error {
	errs := []error{writeText(in.path("packages", name, "package.json"), fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))}
	for i := 1; i < filesPerPackage; i++ {
		var text strings.Builder
		text.WriteString(pick(i%10 == 1, "// © the authors — see the licence\n", "'use strict'\n"))
		for n := range 10 + random.IntN(100) {
			fmt.Fprintf(&text, "exports.step%d = (value) => value + %d%s", n, random.IntN(1000), pick(i == 2, "\r\n", "\n"))
		}
		errs = append(errs, writeText(in.path("packages", name, []string{".", "lib", "lib/util"}[i%3], fmt.Sprintf("file%d.js", i)), text.String()))
	}
	return errors.Join(append(errs, in.b.do(in.path("packages"), "tar", "-czf", in.path(name+".tgz"), name))...)
}
