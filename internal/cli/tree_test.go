package cli

import (
	"reflect"
	"strings"
	"testing"
)

func TestParseTreeForms(t *testing.T) {
	want := [][]string{{"car", "007"}, {"no"}}
	for _, text := range []string{
		"vehicles: [car, 007]\nother:\n  - no\nempty: []\n",
		"- [car, 007]\n- [no]\n",
		"groups: [car, 007]\nother: [no]\n",
		`{"kind":"detector","version":1,"classes":["007","car","no"],"groups":[["car","007"],["no"]]}`,
	} {
		if got, err := parseTree("t.yaml", []byte(text)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestParseTreeErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "t.yaml: found no groups",
		"a: [car]\nb: bus\n":        "t.yaml:2: write each group as a list",
		"a: [car, '']\n":            "t.yaml:1: a class has no name",
		"a: [car\n":                 "t.yaml: not YAML or JSON",
		"a: [car]\n---\nb: [bus]\n": "t.yaml: more text follows",
	} {
		if _, err := parseTree("t.yaml", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestDrawTree(t *testing.T) {
	const want = `3 classes in 2 groups, with their training boxes
├─ group 1
│  ├─ car (30)
│  └─ bus (2)
└─ group 2
   └─ cat (7)
`
	if got := drawTree([][]string{{"car", "bus"}, {"cat"}}, []string{"bus", "car", "cat"}, []int{2, 30, 7}); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
