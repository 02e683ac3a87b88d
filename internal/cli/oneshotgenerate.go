package cli

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/mocap"
	"github.com/hierdet/hdet/oneshot"
)

type generateFlags struct {
	model, group, out string
	examples          []string
	count, classes    int
	seconds           float64
	clip              mocap.Options
}

func (a *app) oneshotGenerateCommand() *cobra.Command {
	var f generateFlags
	cmd := &cobra.Command{
		Use:     "generate --model M [--examples PATH] [--seconds N] --out PATH",
		Short:   "Draw more of a class, or wholly new classes",
		Long:    "Draw more items of the class of a few examples. Without examples, draw new classes of a group.\nA model of motion continues the style of one clip, and writes BVH.",
		Example: "  hdet oneshot generate --model runs/characters --examples my-letter --out more.png\n  hdet oneshot generate --model runs/characters --group Greek/character01 --out new.png\n  hdet oneshot generate --model runs/walks --examples limp.bvh --seconds 10 --out more.bvh",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.generate(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	modelFlag(flags, &f.model)
	flags.StringArrayVar(&f.examples, "examples", nil, "a file or folder `PATH` with examples of one class")
	flags.StringVar(&f.group, "group", "", "the `GROUP` of new classes, by its number or by one of its classes (default a new group for each)")
	flags.IntVar(&f.count, "count", 20, "draw `N` items of each class")
	flags.IntVar(&f.classes, "classes", 8, "draw `N` new classes")
	flags.StringVar(&f.out, "out", "", "a picture, a .npy file, a .bvh file or a folder `PATH`")
	flags.Float64Var(&f.seconds, "seconds", 0, "continue a clip for `N` seconds (default 10)")
	clipFlags(flags, &f.clip)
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
	if m.TakesClips() {
		return a.generateMotion(ctx, m, f)
	}
	if f.seconds != 0 {
		return usagef("--seconds needs a model that was trained on motion clips")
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
	out, err := a.prepareFile(f.out, name, append(pictureSuffixes, ".npy")...)
	if err != nil {
		return err
	}
	return a.finishGenerating(out, m, made[0].Group, func(about string) error { return writeGenerated(out, m, made, about) })
}

// finishGenerating calls write with a description of the group, and prints the result.
func (a *app) finishGenerating(out string, m *oneshot.Model, group int, write func(about string) error) error {
	s, about := generateSummary{Out: out, Group: []string{}}, "a group of its own"
	if group >= 0 {
		s.Group = m.Groups()[group]
		about = fmt.Sprintf("group %d, with %s", group+1, someOf(s.Group))
	}
	if err := write(about); err != nil {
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
	if !hasSuffix(out, ".npy") {
		return pictures.Generated(out, m, made, about)
	}
	var vectors [][]float32
	for _, class := range made {
		vectors = append(vectors, class.Items...)
	}
	return npyfile.WriteRows(out, vectors)
}
