package codec

import "bytes"

// endMark is Ctrl-Z, with which CP/M and DOS end a text file. Their programs read nothing after it.
const endMark = "\x1A"

const lineEndings = "\r\n"

// misplacedEndMark returns where text has the mark that ended old, if text has been
// added after it. The line ending that an editor puts there counts as part of the mark.
func misplacedEndMark(old, text []byte) (mark span, found bool) {
	body := bytes.TrimRight(old, lineEndings)
	if !bytes.HasSuffix(body, []byte(endMark)) || bytes.Count(old, []byte(endMark)) != bytes.Count(text, []byte(endMark)) {
		return span{}, false
	}
	padded := body[len(bytes.TrimRight(body, endMark)):] // CP/M fills the last record with it
	mark.hi = bytes.LastIndex(text, []byte(endMark)) + 1
	mark.lo = mark.hi - len(padded)
	if !bytes.HasSuffix(text[:mark.hi], padded) || len(bytes.TrimLeft(text[mark.hi:], lineEndings)) == 0 {
		return span{}, false
	}
	if ending := old[len(body):]; bytes.HasPrefix(text[mark.hi:], ending) {
		mark.hi += len(ending)
	}
	return mark, true
}
