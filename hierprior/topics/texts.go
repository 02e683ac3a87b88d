package topics

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/hierdet/hdet/hierprior"
)

// Text is a document in memory. Its class counts only if all texts have one.
type Text struct{ Name, Class, Text string }

// Limits choose a corpus's words. The zero value leaves out, of 20 texts or more, the words that
// occur in just one or in over half; of counts in the lda-c format it leaves out none.
type Limits struct {
	// StopWords are left out. They are split into words as texts are.
	StopWords []string
	// A word must occur in LeastDocuments, and in no more than MostShare of all.
	LeastDocuments int
	MostShare      float64
	// MostWords, if positive, keeps only so many of the most frequent.
	MostWords int
}

// AllWords leaves none out, as suits documents that a model has not learned from.
var AllWords = Limits{LeastDocuments: 1, MostShare: 1}

// EnglishStopWords returns articles, pronouns, prepositions, conjunctions, auxiliary verbs and the like.
func EnglishStopWords() []string {
	return strings.Fields(`an the this that these those some any each every either neither both all few many much more most less other another such no not nor only own same
		me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers herself it its itself they them their theirs themselves
		who whom whose which what when where why how whether about above across after against along among around at before behind below between beyond by down during for
		from in into near of off on onto out over per since through to toward towards under until up upon via with within without and but or so yet if then than because
		as although though unless while am is are was were be been being have has had having do does did doing will would shall should can cannot could may might must
		also again already always ever never just even here there now once quite rather still too very however thus
		ll re ve don doesn didn isn aren wasn weren hasn haven hadn wouldn shouldn couldn`)
}

func split(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	return slices.DeleteFunc(words, func(w string) bool { return len(w) < 2 })
}

// NewCorpus splits texts into words: runs of two or more letters, in lower case.
func NewCorpus(texts []Text, limits Limits) (*Corpus, error) {
	var b builder
	for _, t := range texts {
		b.add(t)
	}
	return b.finish(limits)
}

// A builder takes texts one at a time, and keeps only their tokens.
type builder struct {
	Corpus
	ids     map[string]int32
	classes []string // by document
}

func (b *builder) add(t Text) {
	if b.ids == nil {
		b.ids = map[string]int32{}
	}
	var tokens []int32
	for _, word := range split(t.Text) {
		if _, ok := b.ids[word]; !ok {
			b.ids[strings.Clone(word)] = int32(len(b.ids))
		}
		tokens = append(tokens, b.ids[word])
	}
	b.Documents, b.Names, b.classes = append(b.Documents, tokens), append(b.Names, t.Name), append(b.classes, t.Class)
}

func (b *builder) finish(limits Limits) (*Corpus, error) {
	c := &b.Corpus
	c.Vocabulary = make([]string, len(b.ids))
	for word, id := range b.ids {
		c.Vocabulary[id] = word
	}
	c.adopt(slices.Sorted(maps.Keys(b.ids)))
	if !slices.Contains(b.classes, "") {
		c.label(b.classes)
	}
	if len(c.Documents) >= 20 {
		limits.LeastDocuments, limits.MostShare = cmp.Or(limits.LeastDocuments, 2), cmp.Or(limits.MostShare, 0.5)
	}
	return c, c.limit(limits)
}

// label gives each document its class, if there are several.
func (c *Corpus) label(byDocument []string) {
	if classes := slices.Compact(slices.Sorted(slices.Values(byDocument))); len(classes) > 1 {
		c.Classes = classes
		for _, name := range byDocument {
			class, _ := slices.BinarySearch(classes, name)
			c.Labels = append(c.Labels, class)
		}
	}
}

func (c *Corpus) adopt(vocabulary []string) {
	c.Documents, c.Vocabulary = c.translated(vocabulary), vocabulary
}

// translated returns the documents under another vocabulary, without the words that it lacks.
func (c *Corpus) translated(vocabulary []string) [][]int32 {
	if slices.Equal(vocabulary, c.Vocabulary) {
		return c.Documents
	}
	places, ids := make(map[string]int32, len(vocabulary)), make([]int32, len(c.Vocabulary))
	for w, word := range vocabulary {
		places[word] = int32(w) + 1
	}
	for w, word := range c.Vocabulary {
		ids[w] = places[word] - 1
	}
	documents := make([][]int32, len(c.Documents))
	for d, tokens := range c.Documents {
		for _, w := range tokens {
			if ids[w] >= 0 {
				documents[d] = append(documents[d], ids[w])
			}
		}
	}
	return documents
}

// limit takes a limit of 0 for none.
func (c *Corpus) limit(l Limits) error {
	if l.LeastDocuments < 0 || l.MostWords < 0 || !(l.MostShare >= 0 && l.MostShare <= 1) {
		return errors.New("no limit on words can be negative, and a share is at most 1")
	}
	stop := map[string]bool{}
	for _, word := range split(strings.Join(l.StopWords, " ")) {
		stop[word] = true
	}
	spread, counts, last := make([]int, len(c.Vocabulary)), make([]int, len(c.Vocabulary)), make([]int, len(c.Vocabulary))
	for d, tokens := range c.Documents {
		for _, w := range tokens {
			if counts[w]++; last[w] != d+1 {
				spread[w], last[w] = spread[w]+1, d+1
			}
		}
	}
	kept := slices.DeleteFunc(hierprior.Singletons(len(c.Vocabulary)), func(w int) bool {
		return stop[strings.ToLower(c.Vocabulary[w])] || spread[w] < l.LeastDocuments || float64(spread[w]) > cmp.Or(l.MostShare, 1)*float64(len(c.Documents))
	})
	if l.MostWords > 0 && len(kept) > l.MostWords {
		slices.SortStableFunc(kept, func(a, b int) int { return counts[b] - counts[a] })
		kept = slices.Sorted(slices.Values(kept[:l.MostWords]))
	}
	vocabulary := make([]string, len(kept))
	for i, w := range kept {
		vocabulary[i] = c.Vocabulary[w]
	}
	if c.adopt(vocabulary); len(kept) == 0 {
		return errors.New("no word is left once stop words, rare words and common words are left out")
	}
	return nil
}
