package word

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/utf8fs/utf8fs/codec/format/docx/internal/markdown"
	"github.com/utf8fs/utf8fs/codec/format/docx/internal/xmltree"
)

// Levels is the number of levels that a list has.
const Levels = 9

// Numbering is a document's lists.
type Numbering struct {
	// All are in their stored order.
	All  []*List
	byID map[string]*List
}

// List is a w:num.
type List struct {
	ID string
	// Levels has nil for one that is not defined.
	Levels [Levels]*Level

	// definition is the w:abstractNum. Lists that share it count together.
	definition xmltree.Node
	// restarts has the value of each level's w:startOverride.
	restarts [Levels]string
}

// Level is a w:lvl.
type Level struct {
	Node xmltree.Node
	// Style is the id of the paragraph style that is tied to it.
	Style string

	format, text string
	start        int
	// restartAfter is the number of levels, from the top, whose items restart this one.
	restartAfter int
	legal        bool
}

// Marker is how an item shows.
type Marker uint8

// The markers.
const (
	NoMarker Marker = iota
	Bullet
	// Number is "1.", and Label any other count.
	Number
	Label
)

// Marker returns how the items of a level show. A nil list has none.
func (l *List) Marker(level int) Marker {
	if l == nil || level >= Levels || l.Levels[level] == nil {
		return NoMarker
	}
	switch lvl := l.Levels[level]; {
	case lvl.format == "bullet":
		return Bullet
	case strings.TrimSpace(lvl.text) == "", lvl.format == "none" && strings.Trim(lvl.text, "%123456789 ") == "":
		return NoMarker
	case lvl.format == "decimal" && lvl.text == "%"+strconv.Itoa(level+1)+".":
		return Number
	}
	return Label
}

func readNumbering(root xmltree.Node, styles *Styles) *Numbering {
	numbering := &Numbering{byID: map[string]*List{}}
	definitions, nums := map[string]*List{}, map[string]xmltree.Node{}
	for n := range root.Children() {
		if n.Name() == "w:num" {
			nums[n.Attr("w:numId")] = n
		} else if n.Name() == "w:abstractNum" {
			shared := &List{definition: n}
			for lvl := range n.Children() {
				shared.define(lvl)
			}
			definitions[n.Attr("w:abstractNumId")] = shared
		}
	}
	for n := range root.Children() {
		shared := definitions[Value(n, "w:abstractNumId")]
		if n.Name() != "w:num" || shared == nil || n.Attr("w:numId") == "0" {
			continue
		}
		if link := Value(shared.definition, "w:numStyleLink"); link != "" {
			shared = cmp.Or(definitions[Value(nums[styles.Get(link).ListID], "w:abstractNumId")], shared)
		}
		list := *shared
		list.ID = n.Attr("w:numId")
		for override := range n.Children() {
			if level, ok := levelOf(override.Attr("w:ilvl")); ok {
				list.define(override.Child("w:lvl"))
				list.restarts[level] = Value(override, "w:startOverride")
			}
		}
		numbering.All, numbering.byID[list.ID] = append(numbering.All, &list), &list
	}
	return numbering
}

// Get returns the list of an id, or nil.
func (n *Numbering) Get(id string) *List { return n.byID[id] }

func levelOf(value string) (level int, ok bool) {
	level, err := strconv.Atoi(value)
	if err != nil || level < 0 || level >= Levels {
		return 0, false
	}
	return level, true
}

func (l *List) define(n xmltree.Node) {
	const longestText = 200
	index, ok := levelOf(n.Attr("w:ilvl"))
	if !ok || n.Name() != "w:lvl" {
		return
	}
	lvl := &Level{
		Node: n, text: Value(n, "w:lvlText"), Style: Value(n, "w:pStyle"), legal: isOn(n.Child("w:isLgl")), restartAfter: index,
		format: cmp.Or(n.Find("w:numFmt").Attr("w:val"), "decimal"), start: count(Value(n, "w:start")),
	}
	if !n.Child("w:start").Exists() {
		lvl.start = 1
	}
	if !n.Child("w:lvlText").Exists() && lvl.format != "none" {
		lvl.text = "%" + strconv.Itoa(index+1) + "."
	}
	lvl.text = strings.ToValidUTF8(lvl.text[:min(len(lvl.text), longestText)], "")
	if restart := n.Child("w:lvlRestart"); restart.Exists() {
		lvl.restartAfter = min(count(restart.Attr("w:val")), index)
	}
	l.Levels[index] = lvl
}

// MaxNumber is the highest number that a list starts with.
const MaxNumber = 99_999_999

func count(value string) int {
	n, _ := strconv.Atoi(value) // a bad number is 0
	return min(max(n, 0), MaxNumber)
}

// listOf returns the list and the level that a paragraph's properties or its style give it.
func (n *Numbering) listOf(numPr xmltree.Node, style *Style) (*List, int) {
	list := n.byID[cmp.Or(Value(numPr, "w:numId"), style.ListID)]
	if list == nil {
		return nil, 0
	}
	if level, ok := levelOf(Value(numPr, "w:ilvl")); ok {
		return list, level
	}
	for level, lvl := range list.Levels {
		if lvl != nil && lvl.Style != "" && lvl.Style == style.ID {
			return list, level
		}
	}
	level, _ := levelOf(style.ListLevel)
	return list, level
}

// counters follow the numbers of all lists through a document.
type counters struct {
	byDefinition map[xmltree.Node]*[Levels]counter
	restarted    map[listLevel]bool
}

type listLevel struct {
	list  *List
	level int
}

type counter struct {
	value   int
	running bool
}

// next counts an item, and returns its number and its label.
func (c *counters) next(list *List, level int) (int, string) {
	if c.byDefinition == nil {
		c.byDefinition, c.restarted = map[xmltree.Node]*[Levels]counter{}, map[listLevel]bool{}
	}
	state := c.byDefinition[list.definition]
	if state == nil {
		state = new([Levels]counter)
		c.byDefinition[list.definition] = state
	}
	for i, lvl := range list.Levels {
		switch {
		case lvl == nil:
		case i > level:
			state[i].running = state[i].running && level >= lvl.restartAfter
		case list.restarts[i] != "" && !c.restarted[listLevel{list, i}] && (i == level || !state[i].running):
			state[i], c.restarted[listLevel{list, i}] = counter{count(list.restarts[i]), true}, true
		case !state[i].running:
			state[i] = counter{lvl.start, true}
		case i == level:
			state[i].value++
		}
	}
	if list.Marker(level) != Label {
		return state[level].value, ""
	}
	return state[level].value, list.label(level, state)
}

func (l *List) label(level int, state *[Levels]counter) string {
	own := l.Levels[level]
	var label strings.Builder
	for text := own.text; text != ""; {
		if len(text) < 2 || text[0] != '%' || text[1] < '1' || text[1] > '9' {
			label.WriteByte(text[0])
			text = text[1:]
			continue
		}
		if i := int(text[1] - '1'); l.Levels[i] != nil && own.legal {
			label.WriteString(strconv.Itoa(state[i].value))
		} else if l.Levels[i] != nil {
			label.WriteString(spellNumber(state[i].value, l.Levels[i].format))
		}
		text = text[2:]
	}
	return cmp.Or(markdown.Plain(label.String()), "-")
}
