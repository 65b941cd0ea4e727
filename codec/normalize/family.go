package normalize

import (
	"fmt"
	"slices"
	"strings"
)

// A Family is a group of characters that are normalized together.
type Family uint8

const (
	// Dashes are hyphens, dashes and the minus sign.
	Dashes Family = iota
	// Quotes are curly quotation marks and primes.
	Quotes
	// Ellipsis is the ellipsis and the dot leaders.
	Ellipsis
	// Spaces are no-break, fixed-width and ideographic spaces.
	Spaces
	// Invisible are zero-width characters, soft hyphens and direction marks.
	Invisible
	// FullWidth are the full-width forms of ASCII.
	FullWidth
	// Twin is the family of a [Fold] change that no other family covers. It is
	// not among the [Families].
	Twin
)

var familyNames = []string{"dashes", "quotes", "ellipsis", "spaces", "invisible", "full-width", "twin"}

// Families returns the families that [Text] knows.
func Families() []Family { return []Family{Dashes, Quotes, Ellipsis, Spaces, Invisible, FullWidth} }

// String returns the family's name.
func (f Family) String() string { return familyNames[f] }

// MarshalText returns the family's name.
func (f Family) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// ParseFamily is the inverse of [Family.String]. It ignores case and hyphens.
func ParseFamily(name string) (Family, error) {
	names, unhyphen := familyNames[:Twin], strings.NewReplacer("-", "", "_", "").Replace
	i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(unhyphen(known), unhyphen(name)) })
	if i < 0 {
		return 0, fmt.Errorf("unknown family %q (use %s)", name, strings.Join(names, ", "))
	}
	return Family(i), nil
}
