//go:build linux

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"runtime"
)

const (
	cFiles, cHeaders = 100, 60
	headersPerFile   = 20
)

const makefile = `CFLAGS = -MMD -Iinclude/board -Iinclude/drivers -Iinclude/core
program: $(sort $(patsubst %.c,%.o,$(wildcard src/*.c)))
	$(CC) -o $@ $^
`

// buildRow times make on C in GBK with CRLF. The program has the strings' stored bytes, so
// it must be the same wherever it is built.
func (b *bench) buildRow() row {
	in := &input{b: b, label: fmt.Sprint(cFiles, " files"), name: fmt.Sprint("c-project-", cFiles)}
	build := []string{"make", "-s", fmt.Sprint("-j", runtime.NumCPU())}
	in.fill = func() error {
		return errors.Join(writeCProject(in.path("project")),
			b.do(in.path(), shell(`cp -r project built; cd built; "$@"`, build...)...), b.commit(in.path("project")))
	}
	return in.row("C build", func() ([]line, error) {
		places, err := b.workplaces(in.path("project"), target{ratio: 1.3}, noTarget)
		if err != nil {
			return nil, err
		}
		var entrants []*entrant
		for _, p := range places {
			entrants = append(entrants, &entrant{
				name: p.name, target: p.target, warm: true,
				prepare: func() error { return b.do(p.dir, shell(`rm -f program src/*.[od]`)...) },
				run:     b.command(p.dir, build...),
				check:   b.succeeds(p.source, "cmp", "program", in.path("built", "program")),
			})
		}
		return b.raceFor(agentTime, entrants...)
	})
}

func writeCProject(dir string) error {
	random := rand.New(rand.NewPCG(4, 4))
	comment := func() string { return sourceLines()[4*random.IntN(len(sourceLines())/4)].gbk }
	errs := []error{
		writeText(filepath.Join(dir, "Makefile"), makefile),
		writeText(filepath.Join(dir, "src", "main.c"), "int main(void) { return 0; }\r\n"),
	}
	for i := range cHeaders {
		folder := []string{"board", "drivers", "core"}[i%3]
		errs = append(errs, create(filepath.Join(dir, "include", folder, fmt.Sprintf("part%d.h", i)), func(w *bufio.Writer) error {
			fmt.Fprintf(w, "#ifndef PART%d_H\r\n#define PART%[1]d_H\r\n", i)
			for n := range 20 {
				fmt.Fprintf(w, "%s\r\nint part%d_step%d(int count, const char *text);\r\n", comment(), i, n)
			}
			fmt.Fprint(w, "#endif\r\n")
			return nil
		}))
	}
	for i := 1; i < cFiles; i++ {
		errs = append(errs, create(filepath.Join(dir, "src", fmt.Sprintf("unit%d.c", i)), func(w *bufio.Writer) error {
			fmt.Fprint(w, "#include <stdio.h>\r\n#include <string.h>\r\n")
			for _, header := range random.Perm(cHeaders)[:headersPerFile] {
				fmt.Fprintf(w, "#include \"part%d.h\"\r\n", header)
			}
			for n := range 15 {
				fmt.Fprintf(w, "%s\r\nint unit%d_step%d(int count)\r\n{\r\n    return count > %d ? puts(\"%s\") : 0;\r\n}\r\n",
					comment(), i, n, random.IntN(1000), comment())
			}
			return nil
		}))
	}
	return errors.Join(errs...)
}
