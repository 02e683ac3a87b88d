package dataset

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/synth"
)

// DemoOptions says how to render the demo scenes. The zero value is ready for use.
type DemoOptions struct {
	// Seed picks the scenes.
	Seed uint64
	// Jobs is the number of scenes rendered at once; 0 means one for each core.
	Jobs int
}

// WriteDemo renders a synthetic, long-tailed set into dir, in SUN2012's layout with
// train.txt and test.txt. It replaces files of the same names.
//
// There are 120 training and 100 test scenes of 320 x 240 pixels, with signs of 20
// classes among clutter. A class is named FAMILY-MOTIF; the five classes of a family
// share an outline and colours. Eleven classes have one to three training boxes, and
// every class has 14 test boxes.
func WriteDemo(ctx context.Context, dir string, opts DemoOptions) error {
	return atomicfile.WriteFolder(dir, func(staged string) error { return writeDemo(ctx, staged, opts) })
}

func writeDemo(ctx context.Context, dir string, opts DemoOptions) error {
	const folder = "s/synthetic"
	pictures, labels := filepath.Join(dir, "Images", folder), filepath.Join(dir, "Annotations", folder)
	for _, sub := range []string{pictures, labels} {
		if err := os.MkdirAll(sub, 0o777); err != nil {
			return err
		}
	}
	plans := synth.Plans(opts.Seed)
	name := func(i int) string { return fmt.Sprintf("synthetic_%03d", i) }
	if err := parallel.For(ctx, opts.Jobs, len(plans), func(_, i int) error {
		picture, objects := plans[i].Render()
		if err := picture.Save(filepath.Join(pictures, name(i)+".jpg")); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(labels, name(i)+".xml"), demoAnnotation(folder, name(i)+".jpg", objects), 0o666)
	}); err != nil {
		return err
	}
	lists := map[bool]string{}
	for i, plan := range plans {
		lists[plan.Test] += folder + "/" + name(i) + "\n"
	}
	if err := os.WriteFile(filepath.Join(dir, "train.txt"), []byte(lists[false]), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "test.txt"), []byte(lists[true]), 0o666)
}

// demoAnnotation returns LabelMe XML. None of the demo's names needs escaping.
func demoAnnotation(folder, file string, objects []synth.Object) []byte {
	var out strings.Builder
	fmt.Fprintf(&out, "<annotation>\n  <filename>%s</filename>\n  <folder>%s</folder>\n", file, folder)
	out.WriteString("  <source><sourceImage>Synthetic, rendered by hdet</sourceImage></source>\n")
	fmt.Fprintf(&out, "  <imagesize><nrows>%d</nrows><ncols>%d</ncols></imagesize>\n", synth.Height, synth.Width)
	for _, o := range objects {
		fmt.Fprintf(&out, "  <object>\n    <name>%s</name>\n    <deleted>0</deleted>\n    <polygon>\n", o.Class)
		for _, corner := range [][2]float64{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
			fmt.Fprintf(&out, "      <pt><x>%g</x><y>%g</y></pt>\n", o.Box.X+corner[0]*o.Box.W, o.Box.Y+corner[1]*o.Box.H)
		}
		out.WriteString("    </polygon>\n  </object>\n")
	}
	out.WriteString("</annotation>\n")
	return []byte(out.String())
}
