//go:build linux

package main

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// benchmarkResult matches "BenchmarkDecode/gbk/prose/iconv-2  100  12345 ns/op  480.12 MB/s".
// Only the rate compares: iconv is given a longer input, to hide its start-up.
var benchmarkResult = regexp.MustCompile(`(?m)^Benchmark\w+/(\S+/\w+)/([a-z0-9]+)(?:-\d+)?\s.*\s([\d.]+) MB/s`)

func (b *bench) codecRows() []row {
	return []row{
		{"codec decode", func() ([]line, error) { return b.codec("BenchmarkDecode") }},
		{"codec encode", func() ([]line, error) { return b.codec("BenchmarkEncode") }},
	}
}

// codec runs one of package codec's own benchmarks, which time the peers too.
func (b *bench) codec(benchmark string) ([]line, error) {
	output, err := b.output("", "codec.test", "-test.run=^$", "-test.bench=^"+benchmark+"$", "-test.benchtime="+pick(b.quick, "50ms", "200ms"))
	if err != nil {
		return nil, err
	}
	var texts []string
	times := map[[2]string]time.Duration{}
	for _, m := range benchmarkResult.FindAllStringSubmatch(string(output), -1) {
		megabytes, err := strconv.ParseFloat(m[3], 64)
		if err != nil {
			return nil, err
		}
		texts = append(texts, m[1])
		times[[2]string{m[1], m[2]}] = time.Duration(float64(time.Second) / megabytes)
	}
	if texts = slices.Compact(texts); len(texts) == 0 {
		return nil, fmt.Errorf("%s printed no results", benchmark)
	}

	var lines []line
	logSum := 0.0
	for _, name := range texts {
		ours, xtext, iconv := times[[2]string{name, "utf8fs"}], times[[2]string{name, "xtext"}], times[[2]string{name, "iconv"}]
		if min(ours, xtext, iconv) == 0 {
			return nil, fmt.Errorf("%s/%s lacks a result for utf8fs, x/text or iconv", benchmark, name)
		}
		l := compare(ours, "iconv", iconv, twiceAsFast)
		l.detail = "; 1 MB of " + name
		lines = append(lines, l)
		logSum += math.Log(float64(ours) / float64(xtext))
	}
	mean := rate(math.Exp(logSum/float64(len(texts))), target{ratio: 1.0 / 3})
	mean.detail, mean.peer = "; geometric mean", "x/text"
	return append(lines, mean), nil
}
