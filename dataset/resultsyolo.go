package dataset

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// readPredictions reads a folder of YOLO's text files. A picture without one has no detections.
func (d *Dataset) readPredictions(dir string, opts ResultOptions) (*Results, error) {
	files, failed, err := filetree.Files(context.Background(), dir)
	if err = errors.Join(append(failed, err)...); err != nil {
		return nil, err
	}
	results := &Results{Found: make([][]Detection, len(d.Items))}
	names, err := d.predictionNames(dir, opts, results)
	if err != nil {
		return nil, err
	}
	files = slices.DeleteFunc(files, func(file string) bool {
		return !formats.HasExt(file, ".txt") || formats.IsNamesFile(file) || isNote(file)
	})
	if len(files) == 0 {
		return nil, fmt.Errorf("%s holds no .txt files of YOLO's predictions; for COCO results, name the file", dir)
	}
	join := newResultJoin(d, nil)
	for _, file := range files {
		text, err := textfile.Read(file)
		if err != nil {
			return nil, err
		}
		name := pathFrom(dir, file)
		if top := filepath.Join(dir, "labels"); within(file, top) {
			name = pathFrom(top, file)
		}
		at, noPicture := join.pictureNamed(stem(name), fmt.Sprintf("the picture %q", stem(name)))
		if err := names.ReadPredictions(file, text, func(l formats.Label, score float64) error {
			class, err := join.classNamed(l.Class)
			if noPicture != nil {
				err = noPicture
			}
			switch it := &d.Items[at]; {
			case opts.SkipUnknown && errors.Is(err, ErrNotInSet):
				results.Skipped++
			case err != nil:
				return err
			case it.Width*it.Height == 0 && !it.Unlabelled:
				return fmt.Errorf("the box is in fractions, and the size of %s is not known; give the pictures with --images", it.Name)
			case class >= 0:
				results.Found[at] = append(results.Found[at], Detection{d.Classes[class], score, l.Box.Scale(float64(it.Width), float64(it.Height))})
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// predictionNames returns the names that were given, or else those among the predictions, or else the set's own.
func (d *Dataset) predictionNames(dir string, opts ResultOptions, results *Results) (*formats.YOLOConfig, error) {
	if opts.Names != "" {
		return readNames(opts.Names)
	}
	for _, folder := range []string{dir, filepath.Join(dir, "labels")} {
		if c, err := formats.YOLOConfigIn(folder); err != nil || c != nil && c.Names != nil {
			return c, err
		}
	}
	c := &formats.YOLOConfig{File: d.Path, Names: map[int]string{}}
	for class, n := range d.ClassNumbers() {
		c.Names[n] = d.Classes[class]
	}
	for name, n := range d.formerNumbers {
		c.Names[n] = name
	}
	if d.numbers == nil && d.formerNumbers == nil && len(d.Classes) > 1 {
		results.Doubts = append(results.Doubts, fmt.Sprintf("its classes are numbers, taken in the set's order (0 is %q); --names FILE gives the detector's own", d.Classes[0]))
	}
	return c, nil
}
