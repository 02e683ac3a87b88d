package textfile

import (
	"errors"
	"strings"
	"testing"
)

func TestElementsKnowTheirFieldsAndLines(t *testing.T) {
	root, err := ParseXML("f", []byte("<?xml version='1.0' encoding='latin1'?>\n<!-- c -->\n<n:Set xmlns:n='u'>\n<box Top=' 3 '/>\n<box top='4'><TOP>\n5\n</TOP></box></n:Set>"))
	if err != nil {
		t.Fatal(err)
	}
	boxes := root.All("box")
	if root.Name != "set" || len(boxes) != 2 || boxes[1].Line != 5 || boxes[0].Field("top") != "3" || boxes[1].Field("top") != "5" {
		t.Errorf("read %+v with %+v", root, boxes)
	}
	if absent := root.Child("no").Child("more"); absent.Field("x") != "" || absent.Text() != "" || absent.All("x") != nil {
		t.Error("an absent element has content")
	}
}

func TestAmpersands(t *testing.T) {
	for saved, want := range map[string]string{
		"R&D & co": "R&D & co", "a&amp;b&lt;&apos;": "a&b<'", "caf&eacute;&#233;&#xe9;": "cafééé",
		"&unknown;": "&unknown;", "<![CDATA[a&b&amp;]]>": "a&b&amp;", "&own;": "&own;",
	} {
		if root, err := ParseXML("f", []byte(`<!DOCTYPE a [<!ENTITY own "expanded">]><a>`+saved+"</a>")); err != nil || root.Text() != want {
			t.Errorf("%q gave %q, %v", saved, root.Text(), err)
		}
	}
}

func TestXMLErrorsNameTheLine(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("<a>", n) + strings.Repeat("</a>", n) }
	for text, want := range map[string]string{
		"":                   "f: the file holds no XML",
		"<a>\n<b>":           "f:2: the XML is cut short",
		"<a>\n\n</b>":        "f:3: broken XML",
		"<a/>\n<a/>":         "f:2: broken XML: a second document",
		nested(MaxDepth + 1): "f:1: nesting is over the limit of 200",
	} {
		if _, err := ParseXML("f", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := ParseXML("f", []byte(nested(MaxDepth))); err != nil {
		t.Error(err)
	}
}

func FuzzParseXML(f *testing.F) {
	f.Add([]byte("<?xml version='1.0'?><a b='&'>R&D<![CDATA[&]]><c/></a>"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := Decode(data)
		root, err := ParseXML("f", text)
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatalf("%v does not name the file", err)
		}
		if err == nil && XMLRoot(text) != root.Name {
			t.Fatalf("the root is %q, but XMLRoot says %q", root.Name, XMLRoot(text))
		}
	})
}
