package topics

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

const mostWords, mostTokens = 1 << 21, 1 << 28

func readLDAC(file string, text []byte) (*Corpus, error) {
	var vocabulary []string
	if words, err := textfile.Read(filepath.Join(filepath.Dir(file), "vocab.txt")); err == nil {
		for word := range strings.Lines(strings.TrimRight(string(words), " \n")) {
			vocabulary = append(vocabulary, strings.TrimSpace(word))
		}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return parseLDAC(file, string(text), vocabulary, mostTokens)
}

// parseLDAC names words by their numbers if it is given no vocabulary.
func parseLDAC(file, text string, vocabulary []string, room int) (*Corpus, error) {
	type entry struct{ word, count int }
	var documents [][]entry
	words, limit := 0, mostWords
	if vocabulary != nil {
		limit = len(vocabulary)
	}
	for n, line := range strings.Split(text, "\n") {
		flaw := func(format string, a int) error {
			return &textfile.Error{File: file, Line: n + 1, Err: fmt.Errorf(format, a)}
		}
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		if declared, err := strconv.Atoi(fields[0]); err != nil || declared != len(fields)-1 {
			return nil, flaw("an lda-c line starts with its number of id:count pairs, here %d", len(fields)-1)
		}
		document := make([]entry, len(fields)-1)
		for i, field := range fields[1:] {
			id, count, _ := strings.Cut(field, ":")
			w, errID := strconv.ParseUint(id, 10, 31)
			k, errCount := strconv.ParseUint(count, 10, 31)
			switch room -= int(k); {
			case errID != nil || errCount != nil:
				return nil, flaw("pair %d is not id:count, in whole numbers", i+1)
			case int(w) >= limit:
				return nil, flaw("a word's id lies past the vocabulary's limit of %d", limit)
			case room < 0:
				return nil, flaw("the corpus is over the limit of %d tokens", mostTokens)
			}
			document[i], words = entry{int(w), int(k)}, max(words, int(w)+1)
		}
		documents = append(documents, document)
	}
	c := &Corpus{Vocabulary: vocabulary}
	for w := len(vocabulary); w < words; w++ {
		c.Vocabulary = append(c.Vocabulary, strconv.Itoa(w))
	}
	for d, document := range documents {
		var tokens []int32
		for _, e := range document {
			tokens = append(tokens, slices.Repeat([]int32{int32(e.word)}, e.count)...)
		}
		c.Documents, c.Names = append(c.Documents, tokens), append(c.Names, strconv.Itoa(d))
	}
	if err := c.check(); err != nil {
		return nil, &textfile.Error{File: file, Err: err}
	}
	return c, nil
}
