// Package detect finds out whether a file is text, and how it is encoded.
//
// It works in two steps. [Examine] reads the bytes once and keeps what they say
// by themselves as an [Evidence], which is small enough to cache. [Decide] weighs
// that against what is known from outside: rules, a declaration, the user's
// choice and the files nearby.
//
// # Terms
//
//   - A candidate is an encoding that statistics can choose (candidates.go). An
//     extension is one that adds codes to another, as GB18030 does to GBK.
//   - A high byte is one over 7F, and a legacy line is one that is not valid UTF-8.
//   - A segment is a stretch of high bytes, about a word long (segment.go).
//   - A reading is a segment, or a file, as one candidate decodes it (reading.go).
//   - A price says how unlikely a reading is as text, in the languages that the
//     candidate serves. It is a negative logarithm, in units of [language.Bit].
//   - The odds of a candidate are its share among the neighbours, or among files in
//     general, scaled down by its price (rank.go, neighbours.go).
//   - A file is garbled if even its best reading is unlike text (spelling.go).
//   - Its textness says how well its bytes show that it is text at all (textness.go).
//
// # Examining a file
//
// The first kilobyte may show a BOM, UTF-16 or a binary format's signature. Then
// the file is read in blocks, whose line endings, control characters and legacy
// lines are counted (blockstats.go). A scorer prices segments of those lines and
// drops the candidates that fall far behind (scorer.go). Once one is left, the
// remaining blocks are only counted, in parallel. summary.go turns the counts and
// prices into the Evidence.
package detect
