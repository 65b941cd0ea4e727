// Package detect finds out how a file is encoded.
//
// It works in two steps. [Examine] reads the bytes once and keeps what they say
// by themselves as an [Evidence], which is small enough to cache. [Decide] weighs
// that against what is known from outside: rules, a declaration, the user's
// choice and the files nearby.
//
// Every candidate encoding gives a reading of the file's non-ASCII stretches,
// and every reading has a price: how unlikely it is as text, in the languages
// that the encoding serves. Prices are logarithms, in units of [language.Bit].
// The odds of an encoding are its share among the neighbours, or in the world at
// large, scaled down by its price.
package detect
