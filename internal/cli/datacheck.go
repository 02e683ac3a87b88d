package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

type checkFlags struct {
	data             dataFlags
	out              string
	strict, noCopies bool
}

func (a *app) dataCheckCommand() *cobra.Command {
	f := checkFlags{data: dataFlags{picturesOptional: true, audit: true}}
	cmd := &cobra.Command{
		Use:     "check D...",
		Short:   "Count a data set's images, boxes and classes, and list its problems",
		Long:    "Read a data set as training would. Print its counts, its long tail and its box sizes,\nand each problem with its file, its line and what was done about it.\nCopies of a picture are named in pairs, within a split and between splits.",
		Example: "  hdet data check photos --out sheets",
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := f.data.arguments(cmd, args); err != nil {
				return err
			}
			return a.dataCheck(cmd.Context(), &f)
		},
	}
	f.data.register(cmd.Flags(), "")
	cmd.Flags().StringVar(&f.out, "out", "", "also draw contact sheets of each class's crops into `DIR`")
	cmd.Flags().BoolVar(&f.strict, "strict", false, "fail if there is any problem")
	cmd.Flags().BoolVar(&f.noCopies, "no-copies", false, "do not look for copies, which takes reading every picture")
	return cmd
}

func (a *app) dataCheck(ctx context.Context, f *checkFlags) error {
	if f.out != "" {
		if err := a.prepareFolder(f.out, sheetName(0)); err != nil {
			return err
		}
	}
	s, rows, err := a.surveyData(ctx, &f.data, !f.noCopies)
	if err != nil {
		return err
	}
	if f.out != "" {
		if err := checkOutside(f.out, s.Path); err != nil {
			return err
		}
		if err := a.drawContactSheets(ctx, f.out, s, rows()); err != nil {
			return err
		}
	}
	if a.json {
		err = writeJSON(a.stdout, s)
	} else {
		err = a.print(describeCheck(s))
	}
	for _, p := range s.Problems {
		if p.Unreadable {
			a.reportUnreadable(p)
		}
	}
	if err == nil && f.strict && len(s.Problems) > 0 {
		err = fmt.Errorf("%s has %s", s.Path, textfile.Count(len(s.Problems), "problem"))
	}
	return err
}

// surveyData reads a set of boxes, or else one with a label for each item. It returns its
// summary, and a function that chooses its crops.
func (a *app) surveyData(ctx context.Context, f *dataFlags, findCopies bool) (*dataSummary, func() map[string][]pictures.Crop, error) {
	opts, err := a.dataOptions(f)
	if err != nil {
		return nil, nil, err
	}
	d, noBoxes := a.openData(ctx, f)
	if noBoxes == nil {
		if d.NoPictures {
			a.report.unreadable("the pictures of " + d.Path + ", which training needs; give their folder with --images")
		}
		s := countData(d)
		if findCopies && !d.NoPictures {
			err = a.listCopies(ctx, s, a.placeItems(ctx, *f, d))
		}
		return s, func() map[string][]pictures.Crop { return pictures.BoxCrops(d) }, err
	} else if !errors.Is(noBoxes, dataset.ErrNoLabels) || len(f.more) > 0 {
		return nil, nil, noBoxes
	}
	examples, err := dataset.OpenExamples(ctx, f.name, opts)
	// Loose photos, or one folder of them, have no labels of either kind.
	if errors.Is(err, dataset.ErrNoExamples) || err == nil && examples.Format == "folders" && (len(examples.Classes) < 2 || len(examples.Classes) == len(examples.Items)) {
		err = noBoxes
	}
	if err != nil {
		return nil, nil, err
	}
	if examples.Format == "folders" {
		a.report.note("found no boxes, so each folder is taken for a class")
	}
	s := countExamples(ctx, examples)
	if findCopies {
		err = a.listCopies(ctx, s, placeExamples(ctx, f.name, opts, examples))
	}
	return s, func() map[string][]pictures.Crop { return pictures.ExampleCrops(examples) }, cmp.Or(err, ctx.Err())
}

func countExamples(ctx context.Context, e *dataset.Examples) *dataSummary {
	s := newDataSummary(e.Path, e.Format, e.Split, e.Splits, e.Problems)
	s.ofExamples, s.Images = true, len(e.Items)
	for _, it := range e.Items {
		if s.Classes[e.Classes[it.Class]]++; !filetree.IsPicture(it.Path) || ctx.Err() != nil {
			continue
		}
		if _, err := imaging.LoadHeader(it.Path); err != nil {
			s.Problems = append(s.Problems, dataset.Problem{File: it.Path, Message: strings.TrimPrefix(err.Error(), it.Path+": "), Action: "picture not used", Unreadable: true})
		}
	}
	return s
}

// byCount returns the classes, commonest first.
func (s *dataSummary) byCount() []string {
	return slices.SortedFunc(maps.Keys(s.Classes), func(a, b string) int { return cmp.Or(s.Classes[b]-s.Classes[a], cmp.Compare(a, b)) })
}

func describeCheck(s *dataSummary) string {
	// Problems come first, so that a long list of them does not scroll the summary away.
	var lines []string
	alike := map[string]int{}
	for _, p := range s.Problems {
		lines = append(lines, p.String())
		alike[p.Action]++
	}
	if len(lines) > 0 {
		lines = append(lines, "")
	}
	lines = slices.Concat(lines, []string{s.headline()}, s.details())
	if len(s.Splits) > 0 {
		lines = append(lines, "  splits: "+strings.Join(s.Splits, ", "))
	}
	const barWidth = 24
	classes := s.byCount()
	lines = append(lines, "", fmt.Sprintf("%8s  %*s  class", s.unit(), barWidth, ""))
	for _, name := range classes {
		most := s.Classes[classes[0]]
		lines = append(lines, fmt.Sprintf("%8d  %-*s  %s", s.Classes[name], barWidth, strings.Repeat("#", (barWidth*s.Classes[name]+most-1)/most), name))
	}
	lines = append(lines, "", textfile.Count(len(s.Problems), "problem"))
	for _, action := range slices.Sorted(maps.Keys(alike)) {
		lines = append(lines, fmt.Sprintf("%8d  %s", alike[action], action))
	}
	var out strings.Builder
	for _, line := range lines {
		out.WriteString(textfile.Printable(line) + "\n")
	}
	return out.String()
}
