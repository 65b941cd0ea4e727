// Package save turns the writes of one save into stored bytes, or refuses them.
// It needs no kernel and has no timer.
//
// # Drafts
//
// A [Draft] is one save of one file, from the first change until its writers are
// closed. It is in one [State]:
//
//	Passing      writes go straight to the source: the file is plain, and stays so
//	Appending    text that follows the stored view is held, and then added
//	Rewriting    the whole text is held, and then spliced into the old bytes
//	StoredBytes  what is held is no UTF-8 text, and is stored as it is
//	Refused      the file has its old bytes, and every further call fails
//
// A draft moves between the first four as its writes show what they are:
//
//	Passing     -> Rewriting    a new file's first bytes call for a form, or it is a copy
//	Appending   -> Rewriting    a write or a truncation before the end
//	Rewriting   -> Appending    a long text that only grows has been stored, so memory stays bounded
//	either      -> StoredBytes  a program writes the stored form itself, or binary data
//	StoredBytes -> Passing      once stored, if the file had no form to keep
//
// [Draft.Write] refuses at once what can never be stored, since shells ignore
// errors from close. [Draft.Store] is called on an [Occasion], and says what
// changed. After any error the owner calls [Draft.Abort]. A draft's base is what
// its text is measured against: the file as it was, or for a new file the
// earlier one that it continues. [Encode] is the one encoder, for commands too.
// The drafts of [Documents] go through a format of their own instead.
//
// # Origins
//
// [Origins] answers which earlier file a new one continues: by content, by path
// or by rename. Removals and moves are traces in the state folder, so the answer
// outlasts the mount and no clock or budget bears on it.
//
// # Locks
//
// A Draft has none: its owner makes one call at a time. Origins has two. finding
// is held while candidates are read, and comes before mu, which guards only
// what is in memory.
package save
