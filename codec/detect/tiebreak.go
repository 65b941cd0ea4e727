package detect

import (
	"bytes"

	"github.com/gogs/chardet"

	"github.com/utf8fs/utf8fs/codec"
)

// gogs/chardet knows the common trigrams of whole words, ASCII ones included,
// which our own statistics never look at. It is slow, and poor on short text, so
// it is asked only about close calls, and believed only when it is fairly sure.
const (
	leastChardetInput = 30
	mostChardetInput  = 1024
	closeCall         = 4 * bit
	chardetWeight     = 3 * bit / 2
	leastCertainty    = 50 // of 100
)

// copyFirstLines copies the whole of the first few lines for chardet.
func copyFirstLines(block []byte, lines []span) []byte {
	var text []byte
	for _, line := range lines {
		whole := block[bytes.LastIndexByte(block[:line.start+1], '\n')+1 : line.end]
		text = append(append(text, whole[:min(len(whole), mostChardetInput)]...), '\n')
		if len(text) >= mostChardetInput {
			break
		}
	}
	return text
}

// chardetTieBreak lets chardet tip a close call between two readings.
func (e *Evidence) chardetTieBreak(text []byte) {
	if len(text) < leastChardetInput || e.garbled {
		return
	}
	ranking := e.rank(&defaultOdds, e.possible)
	if len(ranking) < 2 || ranking[0].odds*likelihood(closeCall) > ranking[1].odds {
		return
	}
	// Its order among equals differs from run to run, so a tie is no answer.
	results, err := chardet.NewTextDetector().DetectAll(text)
	if err != nil || results[0].Confidence < leastCertainty || len(results) > 1 && results[1].Confidence == results[0].Confidence {
		return
	}
	enc, err := codec.Lookup(results[0].Charset)
	if err != nil {
		return
	}
	if named, ok := idOf(enc); ok {
		for c := range e.possible.all() {
			if !e.sameReading(c, named) {
				e.prices[c] += chardetWeight
			}
		}
	}
}
