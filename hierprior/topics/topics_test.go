package topics

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/toy"
)

var themes = [][]string{
	strings.Fields("Rain cloud wind snow fog hail sun frost"), strings.Fields("bread crème soup salt rice egg jam tea"),
	strings.Fields("goal team ball coach net lap win cup"),
}

func texts(t *testing.T) *Corpus {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for d := range 60 {
		text := "The"
		for range 30 {
			text += ", the " + themes[d%3][rng.IntN(8)]
		}
		folder := filepath.Join(dir, fmt.Sprint("class", d%6))
		toy.Check(os.MkdirAll(folder, 0o777))
		toy.Check(os.WriteFile(filepath.Join(folder, fmt.Sprint(d, ".txt")), []byte(text), 0o666))
	}
	return toy.Must(Read(t.Context(), dir))
}

func TestModelOfVersion1StillKnowsItsThemes(t *testing.T) {
	fresh := toy.Must(Train(t.Context(), texts(t), Options{MostTopics: 10}))
	stored := toy.Stored("topics-v1.hdet", fresh.Save)
	for _, m := range []*Model{fresh, toy.Must(Load(stored))} {
		if m.Len() != 3 || len(slices.Concat(m.Groups()...)) != 6 {
			t.Errorf("%v, in the groups %v", m.Topics(8), m.Groups())
		}
		if !slices.ContainsFunc(m.Topics(8), func(k Topic) bool {
			return fmt.Sprint(slices.Sorted(slices.Values(k.Words))) == "[cloud fog frost hail rain snow sun wind]"
		}) {
			t.Errorf("topics %v", m.Topics(8))
		}
		for _, match := range slices.Concat(toy.Must(m.Like("class1/1.txt", 19)), toy.Must(m.LikeText("CRÈME and soup", 20))) {
			if !strings.HasPrefix(match.Name, "class1") && !strings.HasPrefix(match.Name, "class4") {
				t.Fatalf("%v is no text on food", match)
			}
		}
	}
	toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
}

func TestGivenTreeStays(t *testing.T) {
	m := toy.Must(Train(t.Context(), texts(t), Options{Topics: 3, Sweeps: 30, Tree: [][]string{{"class0", "class1"}}}))
	if groups := m.Groups(); len(groups) != 5 || len(groups[0]) != 2 {
		t.Errorf("groups %v", groups)
	}
}

func TestLDAC(t *testing.T) {
	c := toy.Must(parseLDAC("f", "2 0:2 3:1\n\n0\n1 1:1 \n", nil, 99))
	if want := [][]int32{{0, 0, 3}, nil, {1}}; !reflect.DeepEqual(c.Documents, want) || len(c.Vocabulary) != 4 {
		t.Errorf("got %+v", c)
	}
	for text, want := range map[string]string{"1 0:1\n2 0:1": "f:2: an lda-c line", "1 2:1": "limit of 2", "1 0:1.5": "pair 1", "1 0:100": "tokens", "": "no words"} {
		if _, err := parseLDAC("f", text, []string{"a", "b"}, 99); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParseLDAC(f *testing.F) {
	f.Add("2 0:2 3:1\n0\n")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseLDAC("f", text, make([]string, 50), 9999); err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Error(err)
		}
	})
}
