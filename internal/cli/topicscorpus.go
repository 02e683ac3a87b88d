package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/hierprior/topics"
	"github.com/hierdet/hdet/internal/textfile"
)

// corpusFlags say how a corpus is read.
type corpusFlags struct {
	options   topics.ReadOptions
	stopWords string
}

func (f *corpusFlags) registerColumns(flags *pflag.FlagSet) {
	flags.StringVar(&f.options.Column, "column", "", "the `COLUMN` or key of a table's texts (default text, or else the wordiest)")
	flags.StringVar(&f.options.NameColumn, "name-column", "", "the `COLUMN` that names the documents (default their numbers from 0)")
}

func (f *corpusFlags) registerAll(flags *pflag.FlagSet) {
	f.registerColumns(flags)
	flags.StringVar(&f.options.ClassColumn, "class-column", "", "the `COLUMN` of the documents' classes")
	flags.StringVar(&f.stopWords, "stop-words", "", "leave out the `WORDS` in a file, or with english a built-in list")
	flags.IntVar(&f.options.LeastDocuments, "least-documents", 0, "leave out words that are in fewer than `N` documents (default 2, of 20 texts or more)")
	flags.Float64Var(&f.options.MostShare, "most-share", 0, "leave out words that are in over this `SHARE` of the documents (default 0.5, of 20 texts or more)")
	flags.IntVar(&f.options.MostWords, "most-words", 0, "keep only the `N` most frequent words")
}

func (a *app) readCorpus(ctx context.Context, path string, f corpusFlags) (*topics.Corpus, error) {
	o := f.options
	if o.LeastDocuments < 0 || o.MostWords < 0 || !(o.MostShare >= 0 && o.MostShare <= 1) {
		return nil, usagef("--least-documents and --most-words cannot be negative, and --most-share is from 0 to 1")
	}
	if f.stopWords == "english" {
		o.StopWords = topics.EnglishStopWords()
	} else if f.stopWords != "" {
		text, err := textfile.Read(f.stopWords)
		if err != nil {
			return nil, err
		}
		o.StopWords = []string{string(text)}
	}
	corpus, err := topics.ReadWith(ctx, path, o)
	if err != nil {
		return nil, err
	}
	for _, err := range corpus.Unreadable {
		a.skipUnreadable(err)
	}
	about := fmt.Sprintf("%s: %s, %s", path, textfile.Count(len(corpus.Documents), "document"), textfile.Count(len(corpus.Vocabulary), "word"))
	if corpus.Column != "" {
		about += fmt.Sprintf(", from the column %q", corpus.Column)
	}
	a.report.note(about)
	return corpus, nil
}
