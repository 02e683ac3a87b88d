package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/modelfile"
)

var command = flag.String("hdet", "hdet", "the `program` that large times")

func init() { benchmarks["large"] = large }

// large times whole processes of `hdet retrieve` on an index of 100,000 photos: one of 500, whose
// rows are repeated. The query is none of them, and the cache of cells is off.
func large(ctx context.Context) error {
	const distinct, repeats, runs = 500, 200, 9
	voc, err := dataset.Open(ctx, "voc2007", dataset.Options{Split: "trainval"})
	if err != nil {
		return err
	}
	var paths []string
	for _, item := range voc.Items[:distinct] {
		paths = append(paths, item.Path)
	}
	return withGallery(ctx, paths, func(g *gallery) error {
		index := filepath.Join(g.Root(), "large.index")
		if err := g.Save(index); err != nil {
			return err
		}
		size, err := repeatRows(index, distinct, repeats)
		if err != nil {
			return err
		}
		fmt.Printf("%d bytes a photo\n", size/(distinct*repeats))
		for _, box := range [][]string{nil, {"--box", "100,100,150,150"}} {
			var clock, processor []time.Duration
			for range runs {
				cmd := exec.CommandContext(ctx, *command, append([]string{"retrieve", "--index", index, voc.Items[distinct].Path}, box...)...)
				cmd.Env, cmd.Stderr = append(os.Environ(), "HDET_CACHE_GB=0"), os.Stderr
				start := time.Now()
				if err := cmd.Run(); err != nil {
					return err
				}
				clock, processor = append(clock, time.Since(start)), append(processor, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
			}
			slices.Sort(clock)
			fmt.Printf("%v: best %.2f s, median %.2f s; least processor time %.2f s\n", box, clock[0].Seconds(), clock[runs/2].Seconds(), slices.Min(processor).Seconds())
		}
		return nil
	})
}

// repeatRows lengthens all in an index's file that has a row for each item, and returns its new size.
func repeatRows(path string, items, times int) (int64, error) {
	f, err := modelfile.Read(path)
	if err != nil {
		return 0, err
	}
	repeatTensors(f.Floats, items, times)
	repeatTensors(f.Bytes, items, times)
	if err := modelfile.Write(path, f); err != nil {
		return 0, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

func repeatTensors[T float32 | uint8](tensors map[string]modelfile.Tensor[T], items, times int) {
	for name, t := range tensors {
		if t.Shape[0] == items || name == "entries" {
			t.Shape[0], t.Data = t.Shape[0]*times, slices.Repeat(t.Data, times)
			tensors[name] = t
		}
	}
}
