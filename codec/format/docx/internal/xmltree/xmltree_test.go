package xmltree

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"
)

const sample = "\uFEFF<?xml version='1.0'?><!-- <a> --><x:a xmlns:x='http://purl.oclc.org/ooxml/wordprocessingml/main'>\r\n" +
	`<x:b x:val = "1&gt;" /><c>&#x41;<![CDATA[<&]]></c ><x:b/></x:a>`

func TestNamesAreKnownByNamespace(t *testing.T) {
	tree, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	root := tree.Root()
	if got := []string{root.Name(), root.Child("w:b").Attr("w:val"), root.Child("c").Text(), root.Prefix("w")}; !slices.Equal(got, []string{"w:a", "1>", "A<&", "x"}) {
		t.Errorf("got %q", got)
	}
}

func TestAPatchKeepsEveryOtherByte(t *testing.T) {
	tree, err := Parse(sample)
	if err != nil {
		t.Fatal(err)
	}
	var patch Patch
	first := tree.Root().First()
	patch.Before(first, "<d/>")
	patch.Replace(first.Next(), "<e/>")
	patch.Append(first.Next().Next(), "f")
	want := strings.NewReplacer("<x:b x", "<d/><x:b x", "<c>&#x41;<![CDATA[<&]]></c >", "<e/>", "<x:b/>", "<x:b>f</x:b>").Replace(sample)
	if got := patch.Text(tree); got != want {
		t.Errorf("got %q", got)
	}
}

func TestMalformedTextsAreRefused(t *testing.T) {
	for _, text := range []string{
		"", "<a>", "<a></b>", "<a/><a/>", "<a/>b", "<a b=c/>", "<a b='1' b='2'/>", "<p:a/>", "<a p:b='1'/>", "<a>&b;</a>", "<a>&#1;</a>",
		"<a>\x01</a>", "<a>\xFF</a>", "<!DOCTYPE a><a/>", "<a><!-- </a>", "<a b='<'/>",
	} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q is taken", text)
		}
	}
}

// FuzzParse compares with encoding/xml, on the texts that both take.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := Parse(text)
		if err != nil {
			return
		}
		for n := range tree.Root().All() {
			var leaf struct {
				Text string `xml:",chardata"`
			}
			if err := xml.Unmarshal([]byte(n.XML()), &leaf); err == nil && !n.First().Exists() && leaf.Text != n.Text() {
				t.Errorf("%q has the text %q, want %q", n.XML(), n.Text(), leaf.Text)
			}
		}
	})
}
