package dataset

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// Detection is one object that a detector reported.
type Detection struct {
	Class string
	Score float64
	Box   imaging.Box
}

// Results is a detector's output, joined to a set.
type Results struct {
	// Found[i] holds the detections in item i, in the file's order.
	Found [][]Detection
	// ByID says that some picture or class had no name in the file, and was joined by its id.
	ByID bool
	// Skipped counts the detections that [ResultOptions.SkipUnknown] left out.
	Skipped int
	// Doubts holds a sentence for each thing in the file that could be read in another way.
	Doubts []string
}

// ResultOptions says how to read results. The zero value is ready for use.
type ResultOptions struct {
	// SkipUnknown leaves out detections in pictures, or of classes, that the set lacks.
	SkipUnknown bool
	// Names is a data.yaml or a list of classes that gives the meaning of class numbers, from 0.
	Names string
	// ImageIDs says what a number in "image_id" is: the set's "ids", or "names" of files without their
	// extension. By default it is an id, unless only names fit.
	ImageIDs string
}

// ErrNotInSet is wrapped by the error for a detection whose picture or class the set lacks.
var ErrNotInSet = errors.New("not in the data set")

// ErrCountsFromZero is wrapped beside [ErrNotInSet] where the results' classes seem to be numbered otherwise than the set's.
var ErrCountsFromZero = errors.New("the results seem to count classes from 0, and the set from 1; list the detector's classes, one on each line, and give that with --names")

// ReadResults reads COCO's list of results, a whole COCO file whose annotations have
// scores, or a folder of YOLO's predictions, a text file for each picture.
//
// Whatever the file gives a name is joined by that name, never by its id: the entries of its
// own "images" and "categories", and a result's "file_name" and "category_name". Other ids are
// the set's, or else a picture's name. [Options.Rename] applies as it did to the set.
func (d *Dataset) ReadResults(path string, opts ResultOptions) (results *Results, err error) {
	if isDir(path) {
		return d.readPredictions(path, opts)
	}
	err = textfile.WalkJSON(path, func(j *textfile.JSON) error {
		results, err = d.readResults(path, j, opts)
		return err
	})
	if err != nil {
		return nil, err
	}
	return results, nil
}

func (d *Dataset) readResults(file string, j *textfile.JSON, opts ResultOptions) (*Results, error) {
	r := formats.NewCOCOReader(file, j)
	var err error
	if j.Kind() != '{' {
		err = j.List(r.Entry)
	} else if err = r.Document(); err == nil && !r.Keys["annotations"] {
		err = formats.Flaw(file, 0, `not COCO results: expected a list, or a file with "annotations"; `+"`hdet detect --format coco` writes one")
	}
	if err != nil {
		return nil, err
	}
	join := newResultJoin(d, r)
	results := &Results{Found: make([][]Detection, len(d.Items))}
	if results.Doubts, err = join.settle(opts); err != nil {
		return nil, err
	}
	counts := make([]int, len(d.Items))
	for _, block := range r.Entries {
		for i := range block {
			e := &block[i]
			if !e.HasScore {
				return nil, formats.Flaw(file, int(e.Line), `a detection has no "score"; is this a file of labels?`)
			}
			picture, class := join.picture(e.Image), join.class(e.Category)
			err := picture.err
			if err == nil {
				err = class.err
			}
			switch {
			case err == nil && class.at >= 0:
				e.Image, e.Category = int32(picture.at), int32(class.at)
				counts[picture.at]++
				continue
			case opts.SkipUnknown && errors.Is(err, ErrNotInSet):
				results.Skipped++
			case err != nil:
				return nil, formats.Flaw(file, int(e.Line), "%w", err)
			}
			e.Image = -1
		}
	}
	for i, n := range counts {
		results.Found[i] = slices.Grow(results.Found[i], n)
	}
	for _, block := range r.Entries {
		for _, e := range block {
			if e.Image >= 0 {
				results.Found[e.Image] = append(results.Found[e.Image], Detection{d.Classes[e.Category], e.Score, e.Box})
			}
		}
	}
	results.ByID = join.byID
	return results, nil
}

// joined is where in the set a picture or a class of the results is. A class that renaming removed is at -1.
type joined struct {
	at  int
	err error
}

// resultJoin looks up each of the file's ids once.
type resultJoin struct {
	set               *Dataset
	file              *formats.COCOReader
	pictures, classes []*joined // by the numbers of the file's ids
	byID              bool
	itemByNumber      map[string]int      // set where numbers are the names of files
	numbered          *formats.YOLOConfig // set where the user named the classes' numbers
	fromZero          bool

	itemByID, itemByName, classByID, classByName map[string]int
	names                                        pathIndex
}

func newResultJoin(d *Dataset, r *formats.COCOReader) *resultJoin {
	j := &resultJoin{
		set: d, file: r,
		itemByID: map[string]int{}, itemByName: map[string]int{}, classByID: map[string]int{}, classByName: map[string]int{},
	}
	if r != nil {
		j.pictures, j.classes = make([]*joined, len(r.ImageIDs.IDs)), make([]*joined, len(r.CategoryIDs.IDs))
	}
	for i := range d.Items {
		j.itemByID[d.Items[i].ID.key()], j.itemByName[d.Items[i].Name] = i, i
	}
	for c, name := range d.Classes {
		j.classByName[name] = c
	}
	for c, id := range d.ClassIDs {
		j.classByID[id.key()] = c
	}
	return j
}

func (j *resultJoin) picture(n int32) *joined {
	if j.pictures[n] == nil {
		at, err := j.findPicture(n)
		j.pictures[n] = &joined{at, err}
	}
	return j.pictures[n]
}

func (j *resultJoin) findPicture(n int32) (int, error) {
	id, name := j.file.ImageIDs.IDs[n], j.file.FileNames[n]
	if at, listed := j.file.Images[n]; listed {
		name = j.file.Sheet.Records[at].Ref
	} else if len(j.file.Images) > 0 {
		return 0, fmt.Errorf(`a detection has the image_id %s, which the file's "images" does not list`, id)
	}
	what := fmt.Sprintf("the picture %q", name)
	if name == "" {
		if j.itemByNumber != nil && id[0] != '"' {
			if at, known := j.itemByNumber[id.Key()]; known {
				return at, nil
			}
			return 0, fmt.Errorf("a picture named %s is %w", id, ErrNotInSet)
		}
		// Ids that hdet made up count for less than a name.
		at, known := j.itemByID[id.Key()]
		if known && (j.set.Format == "coco" || id[0] != '"') {
			j.byID = true
			return at, nil
		}
		if name, what = id.Key(), "the image_id "+string(id); id[0] != '"' {
			return 0, fmt.Errorf("%s is %w", what, ErrNotInSet)
		}
	}
	return j.pictureNamed(name, what)
}

// pictureNamed finds a picture by its path, or by the end of it. what describes it in errors.
func (j *resultJoin) pictureNamed(name, what string) (int, error) {
	if at, known := j.itemByName[name]; known {
		return at, nil
	}
	if j.names == nil {
		names := make([]string, len(j.set.Items))
		for i := range names {
			names[i] = j.set.Items[i].Name
		}
		j.names = newPathIndex(names)
	}
	matches, dropped := j.names.match(name)
	// One path must end with all of the other: a/1.jpg is not b/1.jpg.
	if dropped > 0 {
		matches = slices.DeleteFunc(slices.Clone(matches), func(match string) bool { return tails(match)[0] != tails(name)[dropped] })
	}
	switch len(matches) {
	case 0:
		if base := path.Base(slashed(name)); uploadPrefix.MatchString(base) {
			return j.pictureNamed(uploadPrefix.ReplaceAllString(base, ""), what)
		}
		return 0, fmt.Errorf("%s is %w", what, ErrNotInSet)
	case 1:
		return j.itemByName[matches[0]], nil
	}
	return 0, fmt.Errorf("%s could be %s or %s; write its whole name", what, matches[0], matches[1])
}

func (j *resultJoin) class(n int32) *joined {
	if j.classes[n] == nil {
		at, err := j.findClass(n)
		j.classes[n] = &joined{at, err}
	}
	return j.classes[n]
}

func (j *resultJoin) findClass(n int32) (int, error) {
	id := j.file.CategoryIDs.IDs[n]
	name, listed := j.file.Classes[n]
	if !listed && len(j.file.Classes) > 0 {
		return 0, fmt.Errorf(`a detection has the category_id %s, which the file's "categories" does not list`, id)
	}
	if !listed {
		name = textfile.Name(j.file.ClassNames[n])
	}
	if name == "" && j.numbered != nil {
		number, err := strconv.Atoi(id.Key())
		if name = j.numbered.Names[number]; name == "" || err != nil {
			return 0, fmt.Errorf("the category_id %s has no name in %s", id, j.numbered.File)
		}
	}
	if name == "" {
		j.byID = true
		if name = j.set.formerIDs[id.Key()]; name == "" {
			if at, known := j.classByID[id.Key()]; known {
				return at, nil
			}
			if j.fromZero {
				return 0, fmt.Errorf("the category_id %s is %w: %w", id, ErrNotInSet, ErrCountsFromZero)
			}
			return 0, fmt.Errorf("the category_id %s is %w", id, ErrNotInSet)
		}
		return j.classRenamed(name)
	}
	return j.classNamed(name)
}

func (j *resultJoin) classNamed(name string) (int, error) {
	if at, known := j.classByName[name]; known {
		return at, nil
	}
	return j.classRenamed(name)
}

func (j *resultJoin) classRenamed(name string) (int, error) {
	if name = j.set.renamed(name); name == "" {
		return -1, nil
	}
	if at, known := j.classByName[name]; known {
		return at, nil
	}
	return 0, fmt.Errorf("the class %q is %w", name, ErrNotInSet)
}

// WithDetections returns a copy of d whose objects are found[i] in item i, for [Dataset.Write]
// to hand to a labelling tool. Classes that d lacks are added.
func (d *Dataset) WithDetections(found [][]Detection) *Dataset {
	out, classOf := d.blank(), d.classPositions()
	out.Items = slices.Clone(d.Items)
	for i := range out.Items {
		it := &out.Items[i]
		it.Objects, it.Unlabelled, it.partly = make([]Object, len(found[i])), false, false
		for k, det := range found[i] {
			if _, known := classOf[det.Class]; !known {
				classOf[det.Class], out.Classes = len(out.Classes), append(out.Classes, det.Class)
			}
			it.Objects[k] = Object{Class: classOf[det.Class], Box: det.Box, more: &objectDetails{unclipped: det.Box, score: &det.Score}}
		}
	}
	out.ClassIDs = freshIDs(out.ClassIDs, len(out.Classes))
	return out
}

// freshIDs extends ids to n, with numbers that are not among them.
func freshIDs(ids []ID, n int) []ID {
	taken := map[string]bool{}
	for _, id := range ids {
		taken[id.key()] = true
	}
	for next := len(ids) + 1; len(ids) < n; next++ {
		if id := numberedID(next); !taken[id.key()] {
			ids = append(ids, id)
		}
	}
	return ids
}
