package topics

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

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

// Read takes an lda-c file, a folder that holds one, or a folder of texts.
//
// An lda-c file has a line "N id:count ..." for each document, which is named by its number
// from 0. Its words are the lines of vocab.txt beside it, if that is there.
//
// Texts are the files that end in .txt, .text or .md, or have no extension. If all lie in
// folders, those are their classes. A word is a run of two or more letters, in lower case.
// Of 20 texts or more, words that occur in just one or in over half are left out.
func Read(ctx context.Context, place string) (*Corpus, error) {
	info, err := os.Stat(place)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return readLDAC(place)
	}
	files, failed, err := filetree.Files(ctx, place)
	if err != nil {
		return nil, err
	}
	having := func(extensions ...string) []string {
		return slices.DeleteFunc(slices.Clone(files), func(f string) bool { return !slices.Contains(extensions, strings.ToLower(filepath.Ext(f))) })
	}
	if counts := having(".dat", ".ldac", ".lda-c"); len(counts) == 1 {
		return readLDAC(counts[0])
	}
	c := &Corpus{Unreadable: failed}
	if err := c.addTexts(ctx, place, having(".txt", ".text", ".md", "")); err != nil {
		return nil, err
	}
	if len(c.Vocabulary) == 0 {
		return nil, fmt.Errorf("%s: found neither texts that share words nor one lda-c file", place)
	}
	return c, nil
}

func split(text string) []string {
	words := strings.FieldsFunc(strings.ToLower(norm.NFC.String(text)), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
	return slices.DeleteFunc(words, func(w string) bool { return len(w) < 2 })
}

func (c *Corpus) addTexts(ctx context.Context, root string, files []string) error {
	ids, folders := map[string]int32{}, []string{}
	var spread []int // the number of texts that have each word
	for _, file := range files {
		text, err := textfile.Read(file)
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			c.Unreadable = append(c.Unreadable, err)
			continue
		}
		var tokens []int32
		for _, word := range split(string(text)) {
			if _, ok := ids[word]; !ok {
				ids[strings.Clone(word)], spread = int32(len(spread)), append(spread, 0)
			}
			tokens = append(tokens, ids[word])
		}
		for _, w := range slices.Compact(slices.Sorted(slices.Values(tokens))) {
			spread[w]++
		}
		name, _ := filepath.Rel(root, file) // it was found below the root
		c.Documents, c.Names, folders = append(c.Documents, tokens), append(c.Names, filepath.ToSlash(name)), append(folders, path.Dir(filepath.ToSlash(name)))
	}
	kept := slices.Repeat([]int32{-1}, len(spread))
	for _, word := range slices.Sorted(maps.Keys(ids)) {
		if n := spread[ids[word]]; len(c.Documents) < 20 || n > 1 && 2*n <= len(c.Documents) {
			kept[ids[word]], c.Vocabulary = int32(len(c.Vocabulary)), append(c.Vocabulary, word)
		}
	}
	for d, tokens := range c.Documents {
		for i, w := range tokens {
			tokens[i] = kept[w]
		}
		c.Documents[d] = slices.DeleteFunc(tokens, func(w int32) bool { return w < 0 })
	}
	if classes := slices.Compact(slices.Sorted(slices.Values(folders))); len(classes) > 1 && !slices.Contains(classes, ".") {
		c.Classes = classes
		for _, folder := range folders {
			class, _ := slices.BinarySearch(classes, folder)
			c.Labels = append(c.Labels, class)
		}
	}
	return nil
}
