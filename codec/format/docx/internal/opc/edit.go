package opc

import (
	"path"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/refusal"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Declaration starts each new part.
const Declaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\r\n"

// Edit gathers changes to a package, which itself stays as it is.
type Edit struct {
	// Patch takes the changes to the XML of all parts.
	Patch xmltree.Patch

	pkg *Package
	// usedIDs has the relationship ids of each part that got a new one.
	usedIDs map[*Part]map[string]bool
}

// Edit starts a set of changes.
func (p *Package) Edit() *Edit {
	return &Edit{pkg: p.with(nil), usedIDs: map[*Part]map[string]bool{}}
}

// with returns a copy of the package in which some parts are replaced.
func (p *Package) with(replaced map[*Part]*Part) *Package {
	clone := &Package{byKey: make(map[string]*Part, len(p.parts)), comment: p.comment, limit: p.limit}
	for _, part := range p.parts {
		if replaced[part] != nil {
			part = replaced[part]
		}
		clone.add(part)
	}
	return clone
}

// AddPart makes a part beside from, with a relationship to it. The name is base
// and ".xml", with a number if that is taken.
func (e *Edit) AddPart(from *Part, base, relationshipType, contentType string, root xmltree.XML) (*Part, error) {
	name := base + ".xml"
	for n := 1; e.pkg.Part(path.Join(path.Dir(from.Name), name)) != nil; n++ {
		name = base + strconv.Itoa(n) + ".xml"
	}
	part, err := e.create(path.Join(path.Dir(from.Name), name), contentType, root)
	if err == nil {
		_, err = e.relate(from, relationshipType, name, "")
	}
	return part, err
}

func (e *Edit) create(name, contentType string, root xmltree.XML) (*Part, error) {
	part := &Part{Name: name, content: Declaration + string(root), changed: true}
	part.size = int64(len(part.content))
	e.pkg.add(part)
	types, err := e.pkg.Part("[Content_Types].xml").Root()
	if err != nil {
		return nil, err
	}
	if !types.Exists() {
		return nil, refusal.Damaged("it has no [Content_Types].xml")
	}
	for n := range types.Children() {
		byDefault := strings.EqualFold("."+n.Attr("Extension"), path.Ext(name)) && n.Attr("ContentType") == contentType
		if byDefault || key(n.Attr("PartName")) == key("/"+name) {
			return part, nil
		}
	}
	e.Patch.Append(types, "<"+types.Sibling("Override")+" PartName="+xmltree.Quote("/"+name)+" ContentType="+xmltree.Quote(contentType)+"/>")
	return part, nil
}

// RelateToURL adds a relationship that leads out of the package, and returns its id.
func (e *Edit) RelateToURL(from *Part, relationshipType, url string) (string, error) {
	return e.relate(from, relationshipType, url, ` TargetMode="External"`)
}

func (e *Edit) relate(from *Part, relationshipType, target string, mode xmltree.XML) (id string, err error) {
	part := e.pkg.Part(relationshipsName(from))
	if part == nil {
		part, err = e.create(relationshipsName(from), "application/vnd.openxmlformats-package.relationships+xml",
			`<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>`)
		if err != nil {
			return "", err
		}
	}
	root, err := part.Root()
	if err != nil {
		return "", err
	}
	used := e.usedIDs[part]
	if used == nil {
		used = map[string]bool{}
		for n := range root.Children() {
			used[n.Attr("Id")] = true
		}
		e.usedIDs[part] = used
	}
	for n := len(used) + 1; id == "" || used[id]; n++ {
		id = "rId" + strconv.Itoa(n)
	}
	used[id] = true
	e.Patch.Append(root, "<"+root.Sibling("Relationship")+" Id="+xmltree.Quote(id)+
		" Type="+xmltree.Quote(relationshipType)+" Target="+xmltree.Quote(target)+mode+"/>")
	return id, nil
}

// Change is a part before and after an edit. Old is nil for a new one.
type Change struct {
	Old, New *Part
}

// Finish returns the changed package, and the parts that differ in it.
func (e *Edit) Finish() (*Package, []Change, error) {
	replaced := map[*Part]*Part{}
	var changes []Change
	var size int64
	for _, part := range e.pkg.parts {
		now := part
		if root := part.parsedRoot(); root.Exists() && e.Patch.Touches(root) {
			content, err := part.charset.encode(e.Patch.Text(part.tree))
			if err != nil {
				return nil, nil, refusal.Damaged("%.80s: %v", part.Name, err)
			}
			if content != part.content {
				now = &Part{Name: part.Name, entry: part.entry, content: content, size: int64(len(content)), changed: true}
			}
		}
		if part.entry == nil {
			changes = append(changes, Change{nil, now})
		} else if now != part {
			changes = append(changes, Change{part, now})
		}
		replaced[part] = now
		size += now.size
	}
	if size > e.pkg.limit {
		return nil, nil, refusal.Oversized("the result, unpacked,", e.pkg.limit)
	}
	return e.pkg.with(replaced), changes, nil
}

// parsedRoot returns the root of a part that has been parsed, and parses no other.
func (p *Part) parsedRoot() xmltree.Node {
	if !p.parsed.Load() {
		return xmltree.Node{}
	}
	return p.tree.Root()
}
