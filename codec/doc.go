// Package codec converts between a text file's stored bytes and its view: UTF-8
// with no BOM and with LF. It loses no byte in either direction, and does no
// file I/O of its own.
//
// # Forms
//
// A [Form] is an [Encoding], a BOM and a line ending. [Form.Decode],
// [Form.NewReader] and an [Index] all give the same view: of a slice, of a stream,
// and at any offset of a large file.
//
// # Escapes
//
// Decoding never fails and never substitutes U+FFFD. User-defined codes show as
// the private-use characters that Windows gives them. Any other byte that does
// not decode shows as U+10FE00 plus the byte (see [Escape]), and encodes back to
// that byte. A stored character from that range shows as the escapes of its bytes.
//
// # Saving
//
// Encoding a view does not always give back the file. Code pages have several
// codes for some characters, and files mix line endings. An [Editor] therefore
// compares the new text with the old view: what is unchanged or only moved keeps
// its bytes. New text gets the codes that the file uses, or else those that
// Windows writes, and the line ending around it. The result is decoded again before
// it is returned. Text that cannot be stored gives an [*Error] with its line,
// column and character.
//
// # Declarations
//
// An XML prolog, a coding comment or a modeline holds a label: the name of an
// encoding. One that names the stored encoding would be false in the view. With a
// [Syntax] in the form it is concealed, which means that it reads as UTF-8 there, and
// a save restores its spelling. Some readers take a label for less than the
// whole encoding; a [Subset] in the form keeps new text to what they know.
//
// # Where things are
//
//	names, encoding            the encodings, and the scheme that each is built on
//	singlebyte, multibyte, ... the schemes; swar and lanes16 are their word-at-a-time arithmetic
//	decode, index, reader      the three ways to read
//	editor, splice, append     saving: find the changed part, and encode it
//	merge, pairing, charmerge  keep the odd bytes within that part, by lines and then by characters
//	align, anchor              the diff under those
//	syntax, dialect, subset    the tables: kinds of declaration, their labels, and strict readers' limits
//	finders, prescan, mail     find labels
//	declaration, restore       conceal them, and restore them
package codec
