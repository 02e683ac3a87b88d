// Command imported measures the AP of the twenty voc-release5 models on VOC2007.
//
//	go run ./benchmarks/imported -model M [-exact | -fast] [-split test] [-photos N] [-out DIR] [-jobs N]
//
// M comes from hdet import, and VOC2007 lies under $HDET_DATA. Detections are saved a
// hundred photos at a time, so a run that is stopped goes on where it was. On the whole
// test set, the exit status is 1 if the mean misses its target.
package main

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/atomicfile"
)

const (
	chunkPhotos                            = 100
	publishedMean                          = 33.7
	exactTarget, defaultTarget, fastTarget = publishedMean - 1, 32.0, 30.0
)

// published is voc-release5's AP on the test set, with box regression and without context.
var published = map[string]float64{
	"aeroplane": 33.2, "bicycle": 60.3, "bird": 10.2, "boat": 16.1, "bottle": 27.3, "bus": 54.3, "car": 58.2,
	"cat": 23.0, "chair": 20.0, "cow": 24.1, "diningtable": 26.7, "dog": 12.7, "horse": 58.1, "motorbike": 48.2,
	"person": 43.2, "pottedplant": 12.0, "sheep": 21.1, "sofa": 36.1, "train": 46.0, "tvmonitor": 43.5,
}

type settings struct {
	model, split, out string
	exact, fast       bool
	photos, jobs      int
}

func main() {
	var s settings
	flag.StringVar(&s.model, "model", "", "the imported model")
	flag.StringVar(&s.split, "split", "test", "the split of VOC2007")
	flag.StringVar(&s.out, "out", filepath.Join("runs", "imported"), "the folder for detections")
	flag.BoolVar(&s.exact, "exact", false, "scan without the cascade")
	flag.BoolVar(&s.fast, "fast", false, "scan as hdet detect --fast does")
	flag.IntVar(&s.photos, "photos", 0, "use only the first so many photos")
	flag.IntVar(&s.jobs, "jobs", 0, "photos scanned at once (default one for each core)")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := s.run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (s settings) run(ctx context.Context) error {
	model, err := detector.Load(s.model)
	if err != nil {
		return fmt.Errorf("-model: %w", err)
	}
	data, err := dataset.Open(ctx, "voc2007", dataset.Options{Split: s.split, Jobs: s.jobs})
	if err != nil {
		return err
	}
	all := len(data.Items)
	if s.photos > 0 {
		data.Items = data.Items[:min(s.photos, all)]
	}
	found, err := s.detect(ctx, model, data.Items)
	if err != nil {
		return err
	}
	result, err := eval.Score(data, found, eval.Options{Protocol: eval.VOC07, Classes: model.Classes()})
	if err != nil {
		return err
	}
	fmt.Printf("%d of the %d photos of %s, exact: %v, fast: %v\n%-12s %5s %10s\n", len(data.Items), all, s.split, s.exact, s.fast, "class", "AP", "published")
	for _, c := range result.Classes {
		fmt.Printf("%-12s %5.1f %10.1f\n", c.Name, 100*c.AP, published[c.Name])
	}
	fmt.Printf("%-12s %5.2f %10.1f\n", "mean", 100*result.MAP, publishedMean)
	target := defaultTarget
	if s.exact {
		target = exactTarget
	} else if s.fast {
		target = fastTarget
	}
	if s.split == "test" && len(data.Items) == all && 100*result.MAP < target {
		return fmt.Errorf("the target is %.1f", target)
	}
	return nil
}

// folder names the saved detections after all that they depend on, this program included.
func (s settings) folder() (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, path := range []string{program, s.model} {
		content, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		hash.Write(content)
	}
	dir := filepath.Join(s.out, fmt.Sprintf("%s-exact-%v-fast-%v-%x", s.split, s.exact, s.fast, hash.Sum(nil)[:6]))
	return dir, os.MkdirAll(dir, 0o755)
}

func (s settings) detect(ctx context.Context, model *detector.Model, items []dataset.Item) (found [][]eval.Detection, err error) {
	dir, err := s.folder()
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(items, chunkPhotos) {
		path := filepath.Join(dir, fmt.Sprintf("%d-%d.gob", len(found), len(found)+len(chunk)))
		lists, err := load(path)
		if errors.Is(err, os.ErrNotExist) {
			if lists, err = run.Scan(ctx, model, chunk, detector.Options{Exact: s.exact, Fast: s.fast, Jobs: s.jobs}); err == nil {
				err = atomicfile.Write(path, func(w io.Writer) error { return gob.NewEncoder(w).Encode(lists) })
				log.Printf("%d of %d photos", len(found)+len(chunk), len(items))
			}
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		found = append(found, lists...)
	}
	return found, nil
}

func load(path string) (lists [][]eval.Detection, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = gob.NewDecoder(f).Decode(&lists)
	return lists, err
}
