package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/oneshot"
)

type generateFlags struct {
	model, group, out string
	examples          []string
	count, classes    int
}

func (a *app) oneshotGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:     "generate --model M [--examples PATH] --out PATH",
		Short:   "Draw more of a class, or wholly new classes",
		Long:    "Draw more items of the class of a few examples. Without examples, draw new classes of a group.",
		Example: "  hdet oneshot generate --model runs/characters --examples my-letter --out more.png\n  hdet oneshot generate --model runs/characters --group Greek/character01 --out new.png",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.generate(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	modelFlag(flags, &f.model)
	flags.StringArrayVar(&f.examples, "examples", nil, "a file or folder `PATH` with examples of one class")
	flags.StringVar(&f.group, "group", "", "the `GROUP` of new classes, by its number or by one of its classes (default a new group for each)")
	flags.IntVar(&f.count, "count", 20, "draw `N` items of each class")
	flags.IntVar(&f.classes, "classes", 8, "draw `N` new classes")
	flags.StringVar(&f.out, "out", "", "a picture, a .npy file or a folder `PATH`")
	return cmd
}

// generateSummary is the JSON of `hdet oneshot generate`.
type generateSummary struct {
	Out   string   `json:"out"`
	Group []string `json:"group"`
}

func (a *app) generate(ctx context.Context, f *generateFlags) error {
	switch {
	case f.out == "":
		return usagef("name the result with --out")
	case f.count < 1 || f.classes < 1:
		return usagef("--count and --classes must be 1 or more")
	case f.group != "" && len(f.examples) > 0:
		return usagef("give --examples or --group, not both")
	}
	m, err := loadOneshot(f.model)
	if err != nil {
		return err
	}
	made, err := a.generateClasses(ctx, m, f)
	if err != nil {
		return err
	}
	name := "generated.png"
	if m.Draw(made[0].Items[0]) == nil {
		if name = "generated.npy"; hasSuffix(f.out, pictureSuffixes...) {
			return usagef("this model does not take pixels, so its items need a .npy file")
		}
	}
	s := generateSummary{Group: []string{}}
	if s.Out, err = a.prepareFile(f.out, name, append(pictureSuffixes, ".npy")...); err != nil {
		return err
	}
	about := "a group of its own"
	if made[0].Group >= 0 {
		s.Group = m.Groups()[made[0].Group]
		about = fmt.Sprintf("group %d, with %s", made[0].Group+1, someOf(s.Group))
	}
	if err := writeGenerated(s.Out, m, made, about); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, s)
	}
	return a.print(textfile.Printable(fmt.Sprintf("%s: in %s", s.Out, about)) + "\n")
}

func (a *app) generateClasses(ctx context.Context, m *oneshot.Model, f *generateFlags) (made []*oneshot.Generated, _ error) {
	options := oneshot.Options{Seed: a.seed, Jobs: a.jobs, Unreadable: a.skipUnreadable}
	if len(f.examples) > 0 {
		examples, err := a.findItems(ctx, f.examples)
		if err != nil {
			return nil, err
		}
		more, err := m.More(ctx, examples, f.count, options)
		return append(made, more), err
	}
	group := slices.IndexFunc(m.Groups(), func(classes []string) bool { return slices.Contains(classes, f.group) })
	if number, err := strconv.Atoi(f.group); group < 0 && err == nil && number >= 1 && number <= len(m.Groups()) {
		group = number - 1
	} else if group < 0 && f.group != "" {
		return nil, usagef("the model has no group or class %q; `hdet inspect` lists them", f.group)
	}
	for class := range uint64(f.classes) {
		options.Seed = a.seed*uint64(f.classes) + class
		invented, err := m.Invent(ctx, group, f.count, options)
		if err != nil {
			return nil, err
		}
		made = append(made, invented)
	}
	return made, nil
}

func writeGenerated(out string, m *oneshot.Model, made []*oneshot.Generated, about string) error {
	var rows []gridRow
	var vectors [][]float32
	add := func(title string, items [][]float32) {
		rows = append(rows, gridRow{title: title})
		for _, v := range items {
			rows[len(rows)-1].pictures = append(rows[len(rows)-1].pictures, m.Draw(v))
		}
	}
	for c, class := range made {
		if vectors = append(vectors, class.Items...); class.Examples == nil {
			add(fmt.Sprintf("New class %d, in %s", c+1, about), class.Items)
			continue
		}
		add("Examples", class.Examples)
		add("More of their class, in "+about, class.Items)
	}
	if hasSuffix(out, ".npy") {
		return npyfile.WriteRows(out, vectors)
	}
	return drawGrid(out, rows...)
}

// drawOneshot writes the tree, and the topics of a model of pixels.
func (a *app) drawOneshot(m *oneshot.Model, dir string) error {
	treePath := filepath.Join(dir, "tree.png")
	if err := cmp.Or(a.checkFree(treePath), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	tree, err := newSheet()
	if err != nil {
		return err
	}
	for g, classes := range m.Groups() {
		tree.text(append([]string{fmt.Sprintf("Group %d:", g+1)}, strings.Split(strings.Join(classes, ",\x00"), "\x00")...)...)
	}
	topics, err := m.Topics(context.Background())
	if err == nil && len(topics) > 0 {
		err = drawGrid(filepath.Join(dir, "topics.png"), gridRow{"The picture that each topic favours, the largest topic first", topics})
	}
	return cmp.Or(err, tree.save(treePath))
}
