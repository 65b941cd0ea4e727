package codec

import "bytes"

var (
	// A header field goes on in the lines that start with a blank.
	mailCharset = matching(`(?im)^content-type:(?:.|\n[ \t])*?\bcharset\s*=\s*"?` + anyLabel)
	// An encoded body is ASCII, and stands for the same bytes in the view as on disk.
	mailIsEncoded = matching(`(?im)^content-transfer-encoding:\s*(base64|quoted-printable)`)
)

// findMailCharsets finds the labels of the bodies that are stored as plain text. A
// header starts the file, or follows the line that starts a part or a message.
func findMailCharsets(text []byte) (found []span) {
	header, inHeader := span{}, true
	for line := range bytes.Lines(text) {
		start := header.hi
		header.hi += len(line)
		switch {
		case inHeader && len(bytes.TrimRight(line, "\r\n")) == 0:
			if inHeader = false; indexFold(header.of(text), "charset") >= 0 && mailIsEncoded(header.of(text)) == nil {
				found = append(found, mailCharset.within(text, header)...)
			}
		case !inHeader && (bytes.HasPrefix(line, []byte("--")) || bytes.HasPrefix(line, []byte("From "))):
			header.lo, inHeader = start, true
		}
	}
	return found
}
