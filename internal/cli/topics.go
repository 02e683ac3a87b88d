package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/hierprior/topics"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() {
	register(func(a *app) *cobra.Command {
		return group("topics", "Learn the topics of a corpus", a.topicsTrainCommand(), a.topicsShowCommand(), a.topicsExportCommand(), a.topicsInferCommand())
	})
	inspectors["topics"] = func(_ *app, path, _ string) (inspection, error) {
		m, err := topics.Load(path)
		if err != nil {
			return inspection{}, err
		}
		return inspection{about: textfile.Count(m.Len(), "topic")}, nil
	}
}

type topicsFlags struct {
	data, out, tree string
	options         topics.Options
	model, like     string
	top             int
	corpus          corpusFlags
	heldOut         float64
}

func (a *app) topicsTrainCommand() *cobra.Command {
	f := topicsFlags{top: 10}
	cmd := &cobra.Command{
		Use:     "train --dataset D --out RUN",
		Short:   "Learn topics from a table, a folder of texts or an lda-c file",
		Long:    "Learn topics, and infer their number unless --topics gives it. Texts in a folder for each class\nare learned under a tree of those classes.",
		Example: "  hdet topics train --dataset articles --out runs/articles",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				f.data = args[0]
			} else if err := noArguments(cmd, args); err != nil {
				return err
			}
			return a.topicsTrain(cmd, &f)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.data, "dataset", "", "the corpus `D`: a CSV or JSON lines file, a folder of texts, or an lda-c file")
	f.corpus.registerAll(flags)
	flags.Float64Var(&f.heldOut, "held-out", 0, "keep this `SHARE` of the documents out, and report their perplexity")
	flags.IntVar(&f.options.Topics, "topics", 0, "learn just `N` topics, by LDA (default inferred)")
	flags.IntVar(&f.options.MostTopics, "most-topics", 100, "infer at most `N` topics")
	flags.IntVar(&f.options.Sweeps, "sweeps", 0, "take `N` sweeps of Gibbs sampling (default 300, or down to 50 for a large corpus)")
	flags.StringVar(&f.tree, "tree", "", "a YAML or JSON `FILE` of groups, in place of inferred ones")
	flags.StringVar(&f.out, "out", "", "the `RUN` folder")
	return cmd
}

func (a *app) topicsTrain(cmd *cobra.Command, f *topicsFlags) (err error) {
	if f.data == "" {
		return usagef("name a corpus with --dataset")
	}
	if f.options.Tree, err = readTree(f.tree); err != nil {
		return err
	}
	if !(f.heldOut >= 0 && f.heldOut < 1) {
		return usagef("--held-out is a share, from 0 to under 1")
	}
	corpus, err := a.readCorpus(cmd.Context(), f.data, f.corpus)
	if err != nil {
		return err
	}
	if len(corpus.Documents) < 2 {
		return fmt.Errorf("%s is one document, and topics need many: a folder of texts, or a CSV or JSON lines file", f.data)
	}
	var held *topics.Corpus
	if f.heldOut > 0 {
		if corpus, held, err = corpus.Split(f.heldOut, a.seed); err != nil {
			return fmt.Errorf("%s: %w", f.data, err)
		}
	}
	return a.inRun(cmd, f.out, f.data, false, func(run *runFolder) error {
		meter := a.report.startMeter()
		f.options.Seed, f.options.Progress = a.seed, func(done, total int) { meter.count("sampling", done, total) }
		m, err := topics.Train(cmd.Context(), corpus, f.options)
		if meter.stop(); err != nil {
			return err
		}
		if f.options.Topics == 0 && m.Len() == f.options.MostTopics {
			a.report.warn("every topic is in use, so the corpus may have more; raise --most-topics")
		}
		perplexity := 0.0
		if held != nil {
			if perplexity, err = m.Perplexity(held, a.seed); err != nil {
				a.report.warn("the held-out documents have no perplexity: " + err.Error())
			}
		}
		if err := m.Save(run.modelPath()); err != nil {
			return err
		}
		a.report.note("model: " + run.modelPath())
		return a.showTopics(m, f.top, perplexity)
	})
}

func (a *app) topicsShowCommand() *cobra.Command {
	var f topicsFlags
	cmd := &cobra.Command{
		Use:     "show --model M [--like DOC]",
		Short:   "List the topics, or the documents nearest to one",
		Example: "  hdet topics show --model runs/articles --like sport/final.txt",
		Args:    noArguments,
		RunE:    func(*cobra.Command, []string) error { return a.topicsShow(&f) },
	}
	modelFlag(cmd.Flags(), &f.model)
	cmd.Flags().StringVar(&f.like, "like", "", "a `DOC` of the corpus, by its name or its number in an lda-c file, or any text file")
	cmd.Flags().IntVar(&f.top, "top", 10, "list `K` words of each topic, or K documents")
	return cmd
}

func (a *app) topicsShow(f *topicsFlags) error {
	if f.model == "" || f.top < 1 {
		return usagef("name a model with --model, and give a --top of 1 or more")
	}
	m, err := topics.Load(modelIn(f.model))
	if err != nil {
		return err
	}
	if f.like == "" {
		return a.showTopics(m, f.top, 0)
	}
	matches, err := m.Like(f.like, f.top)
	if errors.Is(err, topics.ErrNoDocument) && exists(f.like) {
		var text []byte
		if text, err = textfile.Read(f.like); err == nil {
			matches, err = m.LikeText(string(text), f.top)
		}
	}
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, struct {
			Results []topics.Match `json:"results"`
		}{matches})
	}
	var out strings.Builder
	for _, match := range matches {
		fmt.Fprintf(&out, "%.3f  %s\n", match.Score, textfile.Printable(match.Name))
	}
	return a.print(out.String())
}

// showTopics leaves out a perplexity of 0.
func (a *app) showTopics(m *topics.Model, words int, perplexity float64) error {
	if a.json {
		return writeJSON(a.stdout, struct {
			Topics     []topics.Topic `json:"topics"`
			Groups     [][]string     `json:"groups"`
			Perplexity float64        `json:"perplexity,omitempty"`
		}{m.Topics(words), m.Groups(), perplexity})
	}
	var out strings.Builder
	for k, topic := range m.Topics(words) {
		fmt.Fprintf(&out, "%3d %5.1f%%  %s\n", k+1, 100*topic.Share, textfile.Printable(strings.Join(topic.Words, " ")))
	}
	for g, classes := range m.Groups() {
		fmt.Fprintf(&out, "group %d: %s\n", g+1, textfile.Printable(strings.Join(classes, ", ")))
	}
	if perplexity > 0 {
		fmt.Fprintf(&out, "held-out perplexity: %.1f\n", perplexity)
	}
	return a.print(out.String())
}
