package dataset

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
)

// A record is what a label file says of one picture, and where to look for that.
type record struct {
	formats.Record
	broken bool     // its label file is there but cannot be read
	name   string   // becomes Item.Name
	search []lookup // where its picture may be, in order
	// renamed says that the picture may be found under another name than its labels give.
	renamed bool
}

// builder turns label files into a Dataset.
type builder struct {
	survey *survey
	opts   Options
	set    *Dataset

	choice     choice
	categories []formats.Category
	records    []record // one for each item of set, once pictures are found
	addStrays  bool     // pictures that lie among the labelled ones belong to the set
	uploads    bool     // as in a sheet
	scored     int      // the same
}

func (b *builder) build(ctx context.Context) (*Dataset, error) {
	d := b.set
	d.Split = b.choice.split
	d.declared = len(b.categories) > 0
	b.keepNumbers()
	b.rename()
	d.frequencies = frequencies(b.categories)
	if b.opts.Audit {
		b.auditScores()
	}
	classOf, err := b.numberClasses()
	if err != nil {
		return nil, err
	}
	if err := b.findPictures(ctx); err != nil {
		return nil, err
	}
	if b.addStrays {
		b.findStrays()
	}
	b.numberItems()
	if b.choice.byHash {
		if err := b.divide(ctx); err != nil {
			return nil, err
		}
	}
	b.exclude()
	d.renameNamesakes()
	if len(d.Items) == 0 {
		if d.Split != "" {
			return nil, fmt.Errorf("%s: the %s split has no pictures", d.Path, d.Split)
		}
		return nil, fmt.Errorf("%s: the set has no pictures", d.Path)
	}
	problems := make([][]Problem, len(d.Items))
	if err := parallel.For(ctx, b.opts.Jobs, len(d.Items), func(_, i int) error {
		it, r := &d.Items[i], &b.records[i]
		if b.opts.UnlabelledIsBackground && !r.broken {
			it.Unlabelled = false
		}
		if !d.NoPictures {
			problems[i] = measure(it, r, b.opts.Frame)
		}
		problems[i] = append(problems[i], place(it, r, classOf)...)
		if placeChecked(it, r, classOf); b.opts.Audit {
			problems[i] = append(problems[i], repeatedBoxes(it, r)...)
		}
		r.Labels = nil
		return nil
	}); err != nil {
		return nil, err
	}
	d.Problems = append(d.Problems, slices.Concat(problems...)...)
	return d, nil
}

// numberClasses fills in the set's classes, and returns their positions by name.
func (b *builder) numberClasses() (map[string]int, error) {
	d := b.set
	undeclared := map[string]bool{}
	for i := range b.records {
		for k := range b.records[i].Labels {
			undeclared[b.records[i].Labels[k].Class] = true
		}
	}
	for _, c := range b.categories {
		delete(undeclared, c.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(undeclared)) {
		b.categories = append(b.categories, formats.Category{Name: name, ID: formats.Numbered(len(b.categories) + 1)})
	}
	classOf := map[string]int{}
	for _, c := range b.categories {
		if _, known := classOf[c.Name]; !known {
			classOf[c.Name] = len(d.Classes)
			d.Classes, d.ClassIDs = append(d.Classes, c.Name), append(d.ClassIDs, ID(c.ID))
		}
	}
	if len(d.Classes) > formats.MaxClasses {
		return nil, fmt.Errorf("%s: %w", d.Path, formats.ErrTooManyClasses)
	}
	renumberClashes(len(d.ClassIDs), func(i int) *ID { return &d.ClassIDs[i] })
	d.noteTwins()
	return classOf, nil
}

// noteTwins lists classes whose names differ as slips of the hand do. They may be meant: "a" and "A" are two letters.
func (d *Dataset) noteTwins() {
	first := map[string]string{}
	for _, name := range d.Classes {
		key := strings.ToLower(strings.TrimRight(norm.NFKC.String(name), ".,;\x00"))
		if twin, seen := first[key]; seen && len(key) > 1 {
			d.Problems = append(d.Problems, problem(d.Path, 0, "kept apart; --rename merges them", "the classes %q and %q may be one", twin, name))
		} else {
			first[key] = name
		}
	}
}

// renumberClashes numbers n things from 1 unless each has an id of its own. Ids
// clash when the files of several splits are read together.
func renumberClashes(n int, id func(i int) *ID) {
	seen := make(map[string]bool, n)
	for i := range n {
		if *id(i) != "" {
			seen[id(i).key()] = true
		}
	}
	if len(seen) < n {
		for i := range n {
			*id(i) = numberedID(i + 1)
		}
	}
}

// numberItems gives ids where there are none. It comes before a set is divided by hash, so
// that a picture has the same id in either part as in the whole.
func (b *builder) numberItems() {
	d := b.set
	if b.set.Format == "coco" && slices.ContainsFunc(d.Items, func(it Item) bool { return it.ID == "" }) {
		// Pictures that only a list names must not cost the others their ids.
		for i := range d.Items {
			d.Items[i].ID = cmp.Or(d.Items[i].ID, ID(fmt.Sprintf(`"unlabelled-%d"`, i)))
		}
	}
	renumberClashes(len(d.Items), func(i int) *ID { return &d.Items[i].ID })
}

// keepItems removes the other items, and their records.
func (b *builder) keepItems(keep func(*Item, *record) bool) {
	d, kept := b.set, 0
	for i := range d.Items {
		if keep(&d.Items[i], &b.records[i]) {
			d.Items[kept], b.records[kept] = d.Items[i], b.records[i]
			kept++
		}
	}
	d.Items, b.records = d.Items[:kept], b.records[:kept]
}

// renameNamesakes puts as many folders in front of a name that several pictures share
// as it takes to tell them apart. Splits often number their pictures each from 1.
func (d *Dataset) renameNamesakes() {
	byName := map[string][]*Item{}
	for i := range d.Items {
		it := &d.Items[i]
		byName[it.Name] = append(byName[it.Name], it)
	}
	for name, items := range byName {
		first := strings.Split(filepath.ToSlash(items[0].Path), "/")
		shared := len(first) // leading components that all the paths have
		for _, it := range items[1:] {
			parts := strings.Split(filepath.ToSlash(it.Path), "/")
			for shared > len(parts) || !slices.Equal(parts[:shared], first[:shared]) {
				shared--
			}
		}
		if shared == len(first) {
			continue
		}
		for _, it := range items {
			it.Name = cmp.Or(path.Join(strings.Split(filepath.ToSlash(it.Path), "/")[shared:]...), name)
		}
	}
}

// findPictures makes an item for each record.
func (b *builder) findPictures(ctx context.Context) error {
	d := b.set
	d.Items = make([]Item, len(b.records))
	b.addFormerNames()
	var f finder
	found := false
	for i, r := range b.records {
		it := &d.Items[i]
		*it = Item{Name: r.name, ID: ID(r.ID), Width: r.Width, Height: r.Height, Unlabelled: r.Unlabelled}
		it.Path, it.err = f.find(r.search)
		found = found || it.err == nil
	}
	// Only when the usual places hold nothing is the whole tree searched. Otherwise a
	// missing picture could be replaced by its namesake from another split.
	if !found && len(d.Items) > 0 {
		var err error
		if found, err = b.searchTree(ctx); err != nil {
			return err
		}
	}
	d.NoPictures = !found && b.opts.PicturesOptional && !slices.ContainsFunc(b.records, func(r record) bool {
		return r.Fractions && len(r.Labels) > 0 && r.Width*r.Height == 0
	})
	if found {
		b.keepItems(func(it *Item, r *record) bool { return !r.Optional || it.err == nil })
	}
	for i, r := range b.records {
		it := &d.Items[i]
		if d.NoPictures && i > 0 {
			it.Path, it.err = r.search[0].ref, d.Items[0].err
			continue
		}
		if it.err == nil {
			if base := filepath.Base(it.Path); r.renamed && folded(stem(base)) != folded(stem(path.Base(it.Name))) {
				it.Name = base
			}
			if stem(it.Name) == it.Name {
				it.Name += filepath.Ext(it.Path)
			}
			continue
		}
		if errors.Is(it.err, errNotFound) {
			it.err = f.tried(r.search)
		}
		if r.Embedded {
			it.err = fmt.Errorf("%w; the label file holds it as imageData, which is not read: open that in labelme and export the picture", it.err)
		}
		it.Path = filepath.Join(r.search[0].dirs[0], filepath.FromSlash(r.search[0].ref))
		it.err = formats.Flaw(r.File, r.Line, "%s: %w", path.Base(r.search[0].ref), it.err)
		if !found {
			if it.err = fmt.Errorf("found none of the set's pictures; give their folder with --images (%w)", it.err); !d.NoPictures {
				return it.err
			}
			d.Problems = append(d.Problems, problem(d.Path, 0, "declared sizes used", "%v", it.err))
		}
	}
	return nil
}

func (b *builder) searchTree(ctx context.Context) (found bool, err error) {
	pictures := b.survey.pictures
	if b.opts.Images != "" || !isDir(b.set.Path) {
		if pictures, _, err = filetree.Files(ctx, cmp.Or(b.opts.Images, b.survey.root)); err != nil {
			return false, err
		}
		pictures = slices.DeleteFunc(pictures, func(p string) bool { return !filetree.IsPicture(p) })
	}
	if len(pictures) == 0 && b.opts.Images == "" {
		// A folder of labels alone may have its pictures in a folder beside it.
		for _, folder := range pictureFolders() {
			if len(pictures) == 0 {
				pictures, _, _ = filetree.Files(ctx, filepath.Join(b.survey.root, "..", folder)) // most do not exist
				pictures = slices.DeleteFunc(pictures, func(p string) bool { return !filetree.IsPicture(p) })
			}
		}
	}
	if len(pictures) == 0 {
		return false, ctx.Err()
	}
	index := newPathIndex(pictures)
	for i, r := range b.records {
		it := &b.set.Items[i]
		matches, _ := index.match(r.name)
		if len(matches) == 0 {
			matches, _ = index.match(r.search[len(r.search)-1].ref)
		}
		if len(matches) == 1 && b.mayBe(&r, matches[0]) {
			it.Path, it.err, found = matches[0], nil, true
		} else if len(matches) > 1 {
			it.err = ambiguous(matches[0], matches[1])
		}
	}
	return found, nil
}

// mayBe reports whether a file that only a search of the whole tree found can be a record's picture.
// Where the declared size will serve, a namesake of another size must not replace it.
func (b *builder) mayBe(r *record, file string) bool {
	if !b.opts.PicturesOptional || b.opts.Images != "" || r.Width*r.Height == 0 {
		return true
	}
	h, err := imaging.LoadHeader(file)
	return err != nil || h.Width == r.Width && h.Height == r.Height || h.Width == r.Height && h.Height == r.Width
}

// findStrays adds the pictures that share a folder with labelled ones but have no label file.
func (b *builder) findStrays() {
	d := b.set
	if !isDir(d.Path) && !formats.IsYAML(d.Path) {
		return
	}
	labelled, folders := map[string]bool{}, map[string]string{} // folders: the folder of its items' names
	for _, it := range d.Items {
		if it.err == nil {
			labelled[folded(stem(it.Path))] = true
			folders[filepath.Dir(it.Path)] = path.Dir(it.Name)
		}
	}
	// Splits may keep their labels apart and their pictures together.
	if b.choice.split != "" && !b.choice.byHash {
		maps.DeleteFunc(folders, func(dir, _ string) bool {
			return splitBelow(b.survey.root, filepath.Join(dir, "picture")) != b.choice.split
		})
	}
	var f finder
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		names := slices.Concat(slices.Collect(maps.Values(f.list(dir)))...)
		slices.Sort(names)
		for _, name := range names {
			file := filepath.Join(dir, name)
			if filetree.IsPicture(name) && !filetree.IsJunk(name) && !labelled[folded(stem(file))] {
				d.Items = append(d.Items, Item{Path: file, Name: path.Join(folders[dir], name), Unlabelled: true})
				b.records = append(b.records, record{Record: formats.Record{File: file}})
			}
		}
	}
}
