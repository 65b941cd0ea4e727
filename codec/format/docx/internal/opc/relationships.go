package opc

import (
	"path"
	"strings"
)

// Relationship leads from a part, or from the package, to a part or a URL.
type Relationship struct {
	ID string
	// Kind is the last word of the type's URI, such as "footnotes". It is the same in Strict documents.
	Kind   string
	Target string
	// Part is nil if the target is not in the package.
	Part *Part
}

// Relationships are all that start at one part, in their stored order.
type Relationships []Relationship

// Find returns the part that the first relationship of a kind leads to, or nil.
func (list Relationships) Find(kind string) *Part {
	for _, r := range list {
		if r.Kind == kind && r.Part != nil {
			return r.Part
		}
	}
	return nil
}

func relationshipsName(from *Part) string {
	if from == nil {
		return "_rels/.rels"
	}
	dir, base := path.Split(from.Name)
	return dir + "_rels/" + base + ".rels"
}

// Relationships returns those of a part, or for nil those of the package.
func (p *Package) Relationships(from *Part) (Relationships, error) {
	root, err := p.Part(relationshipsName(from)).Root()
	var list Relationships
	for n := range root.Children() {
		r := Relationship{ID: n.Attr("Id"), Kind: path.Base(n.Attr("Type")), Target: n.Attr("Target")}
		if n.Attr("TargetMode") != "External" {
			name := strings.ReplaceAll(r.Target, `\`, "/")
			if from != nil && !path.IsAbs(name) {
				name = path.Join(path.Dir(from.Name), name)
			}
			r.Part = p.Part(path.Join("/", name)[1:])
		}
		list = append(list, r)
	}
	return list, err
}
