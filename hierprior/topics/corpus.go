package topics

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// Corpus is a set of documents.
type Corpus struct {
	Vocabulary []string
	// Documents holds each one's tokens, as positions in the vocabulary, and Names its name.
	Documents [][]int32
	Names     []string
	// Labels holds each document's position in Classes. Both may be empty.
	Classes []string
	Labels  []int
	// Unreadable has an error for each file that was left out.
	Unreadable []error
	// Column is the one that the texts came from, if the corpus was a table.
	Column string
}

func (c *Corpus) check() error {
	tokens := 0
	for _, document := range c.Documents {
		if tokens += len(document); slices.ContainsFunc(document, func(w int32) bool { return w < 0 || int(w) >= len(c.Vocabulary) }) {
			return errors.New("a token lies outside the vocabulary")
		}
	}
	used := slices.Compact(slices.Sorted(slices.Values(c.Labels)))
	switch {
	case tokens == 0:
		return errors.New("the corpus has no words")
	case len(c.Names) != len(c.Documents):
		return errors.New("each document needs a name")
	case len(used) != len(c.Classes) || len(used) > 0 && (len(c.Labels) != len(c.Documents) || used[0] != 0 || used[len(used)-1] != len(used)-1):
		return errors.New("each document needs a class, and each class a document")
	}
	return nil
}

// ReadOptions are the settings of [ReadWith]. The zero value works.
type ReadOptions struct {
	// Column holds a table's texts. By default it is the one named text, or else the wordiest.
	// NameColumn and ClassColumn, if set, hold the documents' names and classes.
	Column, NameColumn, ClassColumn string
	Limits
}

// Read is [ReadWith] under the default options.
func Read(ctx context.Context, place string) (*Corpus, error) {
	return ReadWith(ctx, place, ReadOptions{})
}

// ReadWith takes a table, an lda-c file, a folder that holds one of those, a folder of texts, or one text.
//
// A table is a .csv or .tsv file whose first row names its columns, or a .jsonl, .ndjson or .json file
// of objects. An lda-c file has a line "N id:count ..." for each document, and its words are the lines
// of vocab.txt beside it, if that is there. Documents of both are named by their numbers from 0.
//
// Texts are the files that end in .txt, .text or .md, or have no extension. If all lie in
// folders, those are their classes. Words are as for [NewCorpus].
func ReadWith(ctx context.Context, place string, o ReadOptions) (*Corpus, error) {
	info, err := os.Stat(place)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readFile(place, o)
	}
	files, failed, err := filetree.Files(ctx, place)
	if err != nil {
		return nil, err
	}
	having := func(extensions ...string) []string {
		return slices.DeleteFunc(slices.Clone(files), func(f string) bool { return !hasExtension(f, extensions) })
	}
	counts, tables, texts := having(".dat", ".ldac", ".lda-c"), having(slices.Concat(csvExtensions, jsonExtensions)...), having(textExtensions...)
	switch {
	case len(counts) == 1:
		return readFile(counts[0], o)
	case len(tables) == 1 && len(texts) <= 1: // which would be its README
		return readFile(tables[0], o)
	case len(texts) == 0:
		return nil, fmt.Errorf("%s: found neither texts, nor one table, nor one lda-c file", place)
	}
	b := builder{Corpus: Corpus{Unreadable: failed}}
	for _, file := range texts {
		text, err := textfile.Read(file)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			b.Unreadable = append(b.Unreadable, err)
			continue
		}
		name, _ := filepath.Rel(place, file) // it was found below the root
		folder, _ := path.Split(filepath.ToSlash(name))
		b.add(Text{filepath.ToSlash(name), strings.TrimSuffix(folder, "/"), string(text)})
	}
	c, err := b.finish(o.Limits)
	return named(place, c, cmp.Or(o.withoutTable(), err))
}

var (
	csvExtensions  = []string{".csv", ".tsv"}
	jsonExtensions = []string{".jsonl", ".ndjson", ".json"}
	textExtensions = []string{".txt", ".text", ".md", ""}
	ldacStart      = regexp.MustCompile(`^[\s0]*\d+[ \t]+\d+:\d`)
)

func hasExtension(file string, extensions []string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(file)))
}

func (o *ReadOptions) withoutTable() error {
	if column := cmp.Or(o.Column, o.NameColumn, o.ClassColumn); column != "" {
		return fmt.Errorf("only a CSV or JSON file has columns such as %q", column)
	}
	return nil
}

// named puts a place's name before any error.
func named(place string, c *Corpus, err error) (*Corpus, error) {
	if err != nil {
		return nil, fmt.Errorf("%s: %w", place, err)
	}
	return c, nil
}

func readFile(file string, o ReadOptions) (c *Corpus, _ error) {
	text, err := textfile.Read(file)
	if err != nil {
		return nil, err
	}
	parse := parseJSON
	switch {
	case hasExtension(file, csvExtensions):
		parse = parseCSV
	case hasExtension(file, jsonExtensions):
	case hasExtension(file, textExtensions) && !ldacStart.Match(text):
		c, err = NewCorpus([]Text{{Name: filepath.Base(file), Text: string(text)}}, o.Limits)
		return named(file, c, cmp.Or(o.withoutTable(), err))
	default:
		if c, err = readLDAC(file, text); err != nil {
			return nil, err
		}
		return named(file, c, cmp.Or(o.withoutTable(), c.limit(o.Limits)))
	}
	t, err := parse(file, text)
	if err != nil {
		return nil, err
	}
	c, err = t.corpus(o)
	return named(file, c, err)
}
