package topics

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/toy"
)

func readAs(t *testing.T, name, text string, o ReadOptions) (*Corpus, error) {
	path := filepath.Join(t.TempDir(), name)
	toy.Check(os.WriteFile(path, []byte(text), 0o666))
	return ReadWith(t.Context(), path, o)
}

func TestEveryFormOfATableGivesOneCorpus(t *testing.T) {
	for name, text := range map[string]string{
		"excel.csv":  "\ufeffID;Kind;Body\r\n7;wet;\"Rain; rain;\r\n\"\"snow\"\"\r\n\"\r\n8;hot;soup, salt\r\n",
		"plain.tsv":  "id\tkind\tbody\n7\twet\tRain rain \"snow\"\n\n8\thot\tsoup, salt\n",
		"rows.jsonl": `{"id":7,"kind":"wet","body":"Rain rain\nsnow"}` + "\n\n" + `{"body":["soup","salt"],"kind":"hot","id":"8","more":null}`,
		"list.json":  `[{"id":7,"kind":"wet","body":"Rain rain snow"},` + "\n" + `{"id":8,"kind":"hot","body":"soup salt"}]`,
	} {
		c, err := readAs(t, name, text, ReadOptions{NameColumn: "id", ClassColumn: "kind"})
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(c.Vocabulary, c.Documents, c.Names, c.Classes, c.Labels); got != "[rain salt snow soup] [[0 0 2] [3 1]] [7 8] [hot wet] [1 0]" {
			t.Errorf("%s: %s", name, got)
		}
	}
}

func TestBadTablesNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "id,text\n1,rain\n2,soup, salt\n", "a.csv:3: the row has 3 cells"},
		{"a.csv", "text\n", "a.csv: the table has no rows"},
		{"a.jsonl", "{\"text\":\"rain\"}\nsoup\n", "a.jsonl:2: each line must be a JSON object"},
		{"a.csv", "text\n1 2 3\n", "a.csv: no word is left"},
	} {
		if _, err := readAs(t, c[0], c[1], ReadOptions{}); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q: %v", c[1], err)
		}
	}
}

func TestLimits(t *testing.T) {
	texts := []Text{{Text: "the rain rain rain snow"}, {Text: "the snow soup"}, {Text: "the salt"}}
	for want, limits := range map[string]Limits{
		"rain salt snow soup the": {}, "rain salt snow soup": {StopWords: EnglishStopWords()}, "snow the": {LeastDocuments: 2},
		"rain salt soup": {MostShare: 0.5}, "rain snow": {StopWords: []string{"THE"}, MostWords: 2},
	} {
		if got := strings.Join(toy.Must(NewCorpus(texts, limits)).Vocabulary, " "); got != want {
			t.Errorf("%+v: %s", limits, got)
		}
	}
}

func TestNewDocumentsGetTheirThemes(t *testing.T) {
	rest, held, err := texts(t).Split(0.2, 1)
	m := toy.Must(Train(t.Context(), toy.Must(rest, err), Options{Topics: 3, Sweeps: 60}))
	// Each text draws evenly from 8 words.
	if perplexity := toy.Must(m.Perplexity(held, 1)); len(held.Documents) != 12 || len(m.Documents()) != 48 || perplexity < 7.5 || perplexity > 9.5 {
		t.Errorf("%d documents have a perplexity of %v", len(held.Documents), perplexity)
	}
	p := toy.Must(m.Infer(toy.Must(NewCorpus([]Text{{Text: "An egg, tea and jam on bread"}}, AllWords))))[0].Topics
	if words := m.Topics(8)[slices.Index(p, slices.Max(p))].Words; slices.Max(p) < 0.6 || !slices.Contains(words, "soup") {
		t.Errorf("%v, mostly of %v", p, words)
	}
}

func FuzzParseTables(f *testing.F) {
	f.Add("id;text\n1;\"rain\nsnow\"\n")
	f.Add(`{"text":["rain"],"id":1}`)
	f.Fuzz(func(t *testing.T, text string) {
		for _, parse := range []func(string, []byte) (table, error){parseCSV, parseJSON} {
			rows, err := parse("f", []byte(text))
			if err != nil && !strings.HasPrefix(err.Error(), "f:") {
				t.Error(err)
			}
			if err != nil {
				continue
			}
			if c, err := rows.corpus(ReadOptions{}); err == nil && c.check() != nil {
				t.Error(c.check())
			}
		}
	})
}
