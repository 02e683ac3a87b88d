package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

// WriteOptions says how to write a folder of labels.
type WriteOptions struct {
	// Format is "voc" or "yolo".
	Format string
	// LabelsOnly leaves out the copies of the pictures.
	LabelsOnly bool
	// Splits are parts of the set, each opened with its [Options.Split]. They are written as lists.
	Splits []*Dataset
	// Jobs is the number of files written at once; 0 means one for each core.
	Jobs int
	// Progress, if set, is called as each item's turn comes, never concurrently.
	Progress func(done, total int)
}

// A folderFormat has a label file for each picture.
type folderFormat struct {
	labels, pictures, ext string
	// encode returns an item's label file, given its picture's path below pictures.
	encode func(d *Dataset, it *Item, picture string) ([]byte, error)
	// index returns the set's other files by their paths, given each split's pictures.
	index func(d *Dataset, splits map[string][]string) (map[string][]byte, error)
	// losses names what the format cannot hold.
	losses func(d *Dataset) []string
	// takes reports whether the format's readers take an item at all, and extension what they need its picture's to be.
	takes     func(it *Item) bool
	extension func(own string) string
}

// Write saves the set into dir in PASCAL VOC's layout or in Ultralytics' layout for YOLO, and
// returns a sentence for each thing that the format could not hold. Files of the same names are
// replaced. An unlabelled picture gets no label file, and for YOLO is left out. If writing
// fails, none of the files appears.
func (d *Dataset) Write(ctx context.Context, dir string, opts WriteOptions) (losses []string, err error) {
	var f folderFormat
	switch opts.Format {
	case "voc":
		f = folderFormat{"Annotations", "JPEGImages", ".xml", encodeVOC, indexVOC, lossesVOC, func(*Item) bool { return true }, func(own string) string { return own }}
	case "yolo":
		f = folderFormat{"labels", "images", ".txt", yoloEncoder(d.ClassNumbers()), indexYOLO, lossesYOLO, takesYOLO, yoloExtension}
	default:
		return nil, fmt.Errorf("cannot write a folder as %q; use voc or yolo", opts.Format)
	}
	if err := atomicfile.WriteFolder(dir, func(staged string) error { return d.writeFolder(ctx, staged, f, opts) }); err != nil {
		return nil, err
	}
	return slices.Concat(f.losses(d), d.regionLoss(), d.pictureLoss(strings.ToUpper(opts.Format)+" cannot say which classes a picture was checked for: %s written as checked for all", func(it *Item) bool { return it.partly })), nil
}

func (d *Dataset) writeFolder(ctx context.Context, dir string, f folderFormat, opts WriteOptions) error {
	pictures := d.pictureNames(f.extension)
	var (
		mu   sync.Mutex
		done int
	)
	if err := parallel.For(ctx, opts.Jobs, len(d.Items), func(_, i int) error {
		if opts.Progress != nil {
			mu.Lock()
			opts.Progress(done, len(d.Items))
			done++
			mu.Unlock()
		}
		it := &d.Items[i]
		if !f.takes(it) {
			return nil
		}
		if !opts.LabelsOnly && it.err == nil {
			if err := copyPicture(it, filepath.Join(dir, f.pictures, pictures[i])); err != nil {
				return err
			}
		}
		if it.Unlabelled {
			return nil
		}
		text, err := f.encode(d, it, pictures[i])
		if err != nil {
			return err
		}
		return writeFile(filepath.Join(dir, f.labels, stem(pictures[i])+f.ext), text)
	}); err != nil {
		return err
	}
	pictureOf, splits := map[string]string{}, map[string][]string{}
	for i := range d.Items {
		if f.takes(&d.Items[i]) {
			pictureOf[d.Items[i].Path] = pictures[i]
		}
	}
	for _, part := range opts.Splits {
		for i := range part.Items {
			if picture, found := pictureOf[part.Items[i].Path]; found {
				splits[part.Split] = append(splits[part.Split], picture)
			}
		}
	}
	others, err := f.index(d, splits)
	for name, text := range others {
		err = errors.Join(err, writeFile(filepath.Join(dir, name), text))
	}
	return err
}

// pictureNames returns a relative path of its own for each item, with forward slashes.
func (d *Dataset) pictureNames(extension func(string) string) []string {
	var names filetree.Names
	names.Claim("classes")
	names.Claim("labels")
	pictures := make([]string, len(d.Items))
	for i := range d.Items {
		it := &d.Items[i]
		// Tools find a label file by replacing such a folder, and a second one would mislead them.
		folders := slices.DeleteFunc(strings.Split(path.Dir(it.Name), "/"), func(folder string) bool {
			return isLabelFolder(folder) || slices.Contains(pictureFolders(), folder)
		})
		ext := filepath.Ext(it.Path)
		if !filetree.IsPicture(ext) {
			ext = ".jpg"
		}
		pictures[i] = filepath.ToSlash(names.Claim(path.Join(path.Join(folders...), stem(path.Base(it.Name))))) + extension(ext)
	}
	return pictures
}

func writeFile(file string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o666)
}

// copyPicture copies an item's file, or saves it again if it has to become a PNG.
func copyPicture(it *Item, to string) error {
	if filepath.Ext(to) != ".png" || filepath.Ext(it.Path) == ".png" {
		return copyFile(it.Path, to)
	}
	m, err := it.Load()
	if err == nil {
		err = os.MkdirAll(filepath.Dir(to), 0o777)
	}
	if err != nil {
		return err
	}
	return m.Save(to)
}

// regionLoss counts the regions that no format that is written can leave out for all classes.
func (d *Dataset) regionLoss() []string {
	return d.boxLoss("regions that are ignored for every class cannot be written as such: %s affected", func(o *Object) bool { return o.AnyClass })
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// tidy drops the noise that arithmetic leaves in a coordinate.
func tidy(v float64) float64 {
	return math.Round(v*1e6)/1e6 + 0 // the sum turns -0 into 0
}

// boxLoss returns a sentence that counts the boxes of which is holds, or nothing.
func (d *Dataset) boxLoss(sentence string, is func(*Object) bool) []string {
	n := 0
	for i := range d.Items {
		for k := range d.Items[i].Objects {
			if is(&d.Items[i].Objects[k]) {
				n++
			}
		}
	}
	return loss(sentence, n, "box")
}

// pictureLoss is boxLoss for pictures.
func (d *Dataset) pictureLoss(sentence string, is func(*Item) bool) []string {
	n := 0
	for i := range d.Items {
		if is(&d.Items[i]) {
			n++
		}
	}
	return loss(sentence, n, "picture")
}

func loss(sentence string, n int, noun string) []string {
	if n == 0 {
		return nil
	}
	return []string{fmt.Sprintf(sentence, textfile.Count(n, noun))}
}
