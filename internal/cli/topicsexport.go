package cli

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/hierprior/topics"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/textfile"
)

func loadTopics(path string) (*topics.Model, error) {
	if path == "" {
		return nil, usagef("name a model with --model; `hdet topics train` writes one")
	}
	return topics.Load(modelIn(path))
}

func formatShare(p float32) string { return strconv.FormatFloat(float64(p), 'g', 6, 32) }

// writeDocuments writes a row for each document, with its main topic and then its proportion of each.
func writeDocuments(w io.Writer, documents []topics.Document, count int) error {
	out, row := csv.NewWriter(w), []string{"document", "main_topic"}
	for k := range count {
		row = append(row, fmt.Sprint("topic_", k+1))
	}
	_ = out.Write(row) // it keeps its first error
	for _, d := range documents {
		row = append(row[:0], textfile.Cell(d.Name), strconv.Itoa(slices.Index(d.Topics, slices.Max(d.Topics))+1))
		for _, p := range d.Topics {
			row = append(row, formatShare(p))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// writeTopicWords writes a row for each of each topic's likeliest words.
func writeTopicWords(w io.Writer, m *topics.Model, top int) error {
	out := csv.NewWriter(w)
	_ = out.Write([]string{"topic", "word", "probability"}) // it keeps its first error
	for k, topic := range m.Topics(top) {
		chances := slices.Sorted(slices.Values(m.Chances(k)))
		for rank, word := range topic.Words {
			_ = out.Write([]string{strconv.Itoa(k + 1), textfile.Cell(word), formatShare(chances[len(chances)-1-rank])})
		}
	}
	out.Flush()
	return out.Error()
}

func (a *app) topicsExportCommand() *cobra.Command {
	const documentsName, wordsName = "documents.csv", "topics.csv"
	var f topicsFlags
	cmd := &cobra.Command{
		Use:     "export --model M --out DIR",
		Short:   "Write each document's topics and each topic's words as CSV",
		Example: "  hdet topics export --model runs/articles --out tables",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			if f.out == "" || f.top < 0 {
				return usagef("name a folder with --out, and give a --top of 0 or more")
			}
			m, err := loadTopics(f.model)
			if err != nil {
				return err
			}
			if err := a.prepareFolder(f.out, documentsName, wordsName); err != nil {
				return err
			}
			if err := atomicfile.WriteFolder(f.out, func(staged string) error {
				return cmp.Or(
					atomicfile.Write(filepath.Join(staged, documentsName), func(w io.Writer) error { return writeDocuments(w, m.Documents(), m.Len()) }),
					atomicfile.Write(filepath.Join(staged, wordsName), func(w io.Writer) error { return writeTopicWords(w, m, cmp.Or(f.top, len(m.Vocabulary()))) }))
			}); err != nil {
				return err
			}
			written := struct {
				Documents string `json:"documents"`
				Topics    string `json:"topics"`
			}{filepath.Join(f.out, documentsName), filepath.Join(f.out, wordsName)}
			if a.json {
				return writeJSON(a.stdout, written)
			}
			return a.print(textfile.Printable(written.Documents) + "\n" + textfile.Printable(written.Topics) + "\n")
		},
	}
	modelFlag(cmd.Flags(), &f.model)
	cmd.Flags().StringVar(&f.out, "out", "", "the folder `DIR` for "+documentsName+" and "+wordsName)
	cmd.Flags().IntVar(&f.top, "top", 100, "write `K` words of each topic, or with 0 all")
	return cmd
}

// inferredTopics is the JSON of `hdet topics infer`.
type inferredTopics struct {
	Documents  []topics.Document `json:"documents"`
	Perplexity float64           `json:"perplexity"`
}

func (a *app) topicsInferCommand() *cobra.Command {
	var f topicsFlags
	cmd := &cobra.Command{
		Use:     "infer --model M CORPUS [--out FILE]",
		Short:   "Find the topics of new documents, and their perplexity",
		Example: "  hdet topics infer --model runs/articles today.csv --column body --out today-topics.csv",
		Args:    oneArgument("one corpus, or one text file"),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.topicsInfer(cmd, args[0], &f) },
	}
	modelFlag(cmd.Flags(), &f.model)
	f.corpus.registerColumns(cmd.Flags())
	cmd.Flags().StringVar(&f.out, "out", "", "write the CSV, or the JSON, to a `FILE` (default stdout)")
	return cmd
}

func (a *app) topicsInfer(cmd *cobra.Command, path string, f *topicsFlags) error {
	m, err := loadTopics(f.model)
	if err == nil && !isStdout(f.out) {
		err = a.prepareOut(f.out)
	}
	if err != nil {
		return err
	}
	f.corpus.options.Limits = topics.AllWords
	corpus, err := a.readCorpus(cmd.Context(), path, f.corpus)
	if err != nil {
		return err
	}
	var found inferredTopics
	if found.Documents, err = m.Infer(corpus); err == nil {
		found.Perplexity, err = m.Perplexity(corpus, a.seed)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	a.report.note(fmt.Sprintf("perplexity: %.1f", found.Perplexity))
	return a.writeOut(f.out, func(w io.Writer) error {
		if a.json {
			return writeJSON(w, found)
		}
		return writeDocuments(w, found.Documents, m.Len())
	})
}
