package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

// take adds a sheet to the set, and returns the new records.
func (b *builder) take(s *formats.Sheet) []record {
	b.set.Format = cmp.Or(b.set.Format, s.Format)
	for _, p := range s.Problems {
		b.set.Problems = append(b.set.Problems, Problem{File: p.File, Line: p.Line, Message: p.Message, Action: p.Action})
	}
	b.categories = append(b.categories, s.Categories...)
	b.addStrays, b.uploads, b.scored = b.addStrays || s.Partial, b.uploads || s.Uploads, b.scored+s.Scored
	from := len(b.records)
	b.records = slices.Grow(b.records, len(s.Records))
	for _, r := range s.Records {
		b.records = append(b.records, record{Record: r})
	}
	return b.records[from:]
}

// gatherFiles reads the chosen split of a set whose label files each list many pictures.
func (b *builder) gatherFiles(ctx context.Context) error {
	bySplit := b.filesBySplit()
	if len(bySplit) > 1 {
		delete(bySplit, "") // beside the splits, a file of all of them
	}
	has := slices.DeleteFunc(slices.Sorted(maps.Keys(bySplit)), func(split string) bool { return split == "" })
	listed := len(has) == 0 && len(b.survey.lists) > 0
	if listed {
		has = slices.Sorted(maps.Keys(b.survey.lists))
	}
	// A set's only file may itself say which split each picture is in.
	var only *formats.Sheet
	var inner []string
	var err error
	if len(b.survey.labels) == 1 {
		if only, err = b.survey.format.Read(b.survey.labels[0]); err != nil {
			return err
		}
		if inner = only.Splits(); len(inner) > 0 {
			has, listed, bySplit = inner, false, map[string][]string{"": b.survey.labels}
		}
	}
	b.set.Splits = has
	if b.choice, err = choose(b.set.Path, has, b.opts); err != nil {
		return err
	}
	if len(inner) > 0 && b.choice.split != "" {
		only.Records = slices.DeleteFunc(only.Records, func(r formats.Record) bool { return r.Split != b.choice.split })
	}
	if b.choice.split == "" && bySplit["trainval"] != nil {
		delete(bySplit, "train")
		delete(bySplit, "val")
	}
	for _, split := range slices.Sorted(maps.Keys(bySplit)) {
		files := bySplit[split]
		if split != "" && b.choice.split != "" && split != b.choice.split {
			continue
		}
		if len(files) > 1 && !b.survey.format.Many {
			return fmt.Errorf("%s holds more than one label file for the same pictures, such as %s and %s; name the file to use", b.set.Path, files[0], files[1])
		}
		sheets := []*formats.Sheet{only}
		if only == nil {
			if sheets, err = b.readSheets(ctx, files); err != nil {
				return err
			}
		}
		for i, s := range sheets {
			b.takeWhole(files[i], s)
		}
	}
	if listed && b.choice.split != "" {
		return b.keepListed()
	}
	return nil
}

// filesBySplit sorts label files of many pictures by their names, or else by their folders.
func (b *builder) filesBySplit() map[string][]string {
	byName, byFolder := map[string][]string{}, map[string][]string{}
	for _, file := range b.survey.labels {
		folder := splitBelow(b.survey.root, file)
		split := cmp.Or(splitIn(stem(filepath.Base(file))), folder)
		if file == b.set.Path {
			split = splitOfFile(file)
		}
		byName[split], byFolder[folder] = append(byName[split], file), append(byFolder[folder], file)
	}
	// Files that are named after pictures may mention a split by chance.
	if b.survey.format.Many && (len(byName) < len(b.survey.labels) || len(byName) > 1 && byName[""] != nil) {
		return byFolder
	}
	return byName
}

// readSheets reads files at once, and fails with the first that is broken.
func (b *builder) readSheets(ctx context.Context, files []string) ([]*formats.Sheet, error) {
	sheets, errs := make([]*formats.Sheet, len(files)), make([]error, len(files))
	err := parallel.For(ctx, b.opts.Jobs, len(files), func(_, i int) error {
		sheets[i], errs[i] = b.survey.format.Read(files[i])
		return nil
	})
	return sheets, cmp.Or(err, cmp.Or(errs...))
}

// takeWhole adds the sheet of a file that names its pictures.
func (b *builder) takeWhole(file string, s *formats.Sheet) {
	dirs, added := nearFile(file, b.opts.Images), b.take(s)
	for i := range added {
		r := &added[i]
		ref := slashed(r.Ref)
		if r.name = portable(ref); r.Folder != "" && !isAbsolute(ref) {
			ref = path.Join(slashed(r.Folder), ref)
		}
		if r.search = []lookup{{ref, dirs}}; r.Dir != "" && b.opts.Images == "" {
			r.search = []lookup{{path.Base(ref), []string{r.Dir}}}
		} else if strings.HasPrefix(r.Ref, " ") { // the space may be part of the file's name
			r.search, r.renamed = []lookup{{r.Ref, dirs}, {ref, dirs}}, true
		}
	}
}

// keepListed keeps the records that the chosen split's list names.
func (b *builder) keepListed() error {
	refs := make([]string, len(b.records))
	for i, r := range b.records {
		refs[i] = r.Ref
	}
	kept, missing, err := readList(b.survey.lists[b.choice.split][0], refs)
	if err != nil {
		return err
	}
	wanted := map[string]bool{}
	for _, ref := range kept {
		wanted[ref] = true
	}
	b.records = slices.DeleteFunc(b.records, func(r record) bool { return !wanted[r.Ref] })
	b.addUnlabelled(missing)
	return nil
}

// readList returns those of paths that a list such as train.txt names, in its
// order, and a record for each entry that names none of them.
func readList(list string, paths []string) (named []string, missing []record, err error) {
	text, err := textfile.Read(list)
	if err != nil {
		return nil, nil, err
	}
	type entry struct {
		ref     string
		line    int
		matches []string
		dropped int
	}
	var entries []entry
	index, leastDropped := newPathIndex(paths), -1
	for i, line := range strings.Split(string(text), "\n") {
		e := entry{ref: strings.Trim(strings.TrimSpace(line), `"`), line: i + 1}
		// A line that starts with # is a comment, unless a picture's name starts so too.
		if e.ref == "" || strings.HasPrefix(e.ref, "#") && index[tails(e.ref)[0]] == nil {
			continue
		}
		if e.matches, e.dropped = index.match(e.ref); len(e.matches) > 1 {
			e.matches = topmost(e.matches, tails(e.ref)[e.dropped])
		}
		if len(e.matches) > 0 && (leastDropped < 0 || e.dropped < leastDropped) {
			leastDropped = e.dropped
		}
		entries = append(entries, e)
	}
	seen, seenMissing := map[string]bool{}, map[string]bool{}
	for _, e := range entries {
		switch {
		// Where other entries match with their folders, one that does not is a namesake.
		case len(e.matches) == 0 || e.dropped > leastDropped && !isAbsolute(slashed(e.ref)):
			if ref := slashed(e.ref); !seenMissing[ref] {
				seenMissing[ref] = true
				missing = append(missing, record{Record: formats.Record{File: list, Line: e.line, Ref: ref}})
			}
		case len(e.matches) > 1:
			return nil, nil, formats.Flaw(list, e.line, "%q could be %s or %s; write its folder too", e.ref, e.matches[0], e.matches[1])
		case !seen[e.matches[0]]:
			seen[e.matches[0]] = true
			named = append(named, e.matches[0])
		}
	}
	return named, missing, nil
}

// topmost narrows label files that share a tail to the one, if any, whose path below
// its folder of labels is all of that tail.
func topmost(files []string, tail string) []string {
	kept := slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !isLabelFolder(path.Base(strings.TrimSuffix(tails(file)[0], tail)))
	})
	if len(kept) == 1 {
		return kept
	}
	return files
}

// addUnlabelled adds pictures that a list names but that have no labels.
func (b *builder) addUnlabelled(records []record) {
	dirs := []string{b.opts.Images}
	if b.opts.Images == "" && len(records) > 0 {
		home := filepath.Dir(records[0].File)
		dirs = []string{b.survey.root}
		for _, folder := range pictureFolders() {
			dirs = append(dirs, filepath.Join(b.survey.root, folder), filepath.Join(home, folder))
			if strings.EqualFold(filepath.Base(home), "Main") {
				dirs = append(dirs, filepath.Join(home, "..", "..", folder))
			}
		}
		dirs = existing(dirs)
	}
	for _, r := range records {
		r.Unlabelled, r.name, r.search = true, portable(r.Ref), []lookup{{r.Ref, dirs}}
		b.records = append(b.records, r)
	}
}

// gatherAnnotations reads the chosen split of a set that has a label file for each picture.
func (b *builder) gatherAnnotations(ctx context.Context) error {
	files, missing, err := b.chooseAnnotations()
	if err != nil {
		return err
	}
	sheets, errs := make([]*formats.Sheet, len(files)), make([]error, len(files))
	if err := parallel.For(ctx, b.opts.Jobs, len(files), func(_, i int) error {
		sheets[i], errs[i] = b.survey.format.Read(files[i])
		return nil
	}); err != nil {
		return err
	}
	if len(files) > 0 && !slices.Contains(errs, nil) {
		return errs[0]
	}
	owners := make(map[string]string, len(b.survey.labels))
	for _, file := range b.survey.labels {
		owners[folded(stem(stem(file)))] = file
	}
	var dir, below string
	var dirs []string
	for i, file := range files {
		if errs[i] != nil {
			sheets[i] = &formats.Sheet{Records: []formats.Record{{File: file, Unlabelled: true}}}
			b.set.Problems = append(b.set.Problems, unreadable(file, errs[i], "label file not used"))
		}
		if filepath.Dir(file) != dir {
			dir = filepath.Dir(file)
			dirs, below = nearAnnotation(b.survey.root, dir, b.opts.Images)
		}
		r := &b.take(sheets[i])[0]
		r.broken = errs[i] != nil
		own := stem(filepath.Base(file))
		r.name = path.Join(filepath.ToSlash(below), own)
		// Tools pair files by name, and <filename> goes stale when they are renamed.
		declared := path.Base(slashed(r.Ref))
		if filetree.IsPicture(declared) && folded(stem(declared)) == folded(own) {
			own = declared
		}
		r.search = []lookup{{own, dirs}}
		// A picture that has a label file of its own cannot stand in for a missing one.
		owner := owners[folded(filepath.Join(dir, stem(declared)))]
		if ref := slashed(r.Ref); r.Ref != "" && (owner == "" || owner == file) {
			if stem(ref) != ref && !filetree.IsPicture(ref) {
				ref = stem(ref) // some scripts write the label file's own name
			}
			if r.Folder != "" && !isAbsolute(ref) {
				ref = path.Join(slashed(r.Folder), ref)
			}
			r.search = append(r.search, lookup{ref, dirs})
		}
	}
	b.set.Format = cmp.Or(b.set.Format, "voc")
	b.addUnlabelled(missing)
	b.addStrays = b.survey.lists[b.choice.split] == nil
	return nil
}

// chooseAnnotations returns the label files of the chosen split, which a list or
// a folder's name defines, and the listed pictures that have none.
func (b *builder) chooseAnnotations() (files []string, missing []record, err error) {
	s := b.survey
	bySplit := map[string][]string{}
	for _, file := range s.labels {
		split := splitBelow(s.root, file)
		bySplit[split] = append(bySplit[split], file)
	}
	if delete(bySplit, ""); s.splits != nil {
		bySplit = s.splits
	}
	has := slices.Sorted(maps.Keys(s.lists))
	if len(has) == 0 || s.splits != nil {
		has = slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(has, maps.Keys(bySplit)))))
	}
	b.set.Splits = has
	if b.choice, err = choose(b.set.Path, has, b.opts); err != nil {
		return nil, nil, err
	}
	switch {
	case b.choice.split == "" || b.choice.byHash:
		return s.labels, nil, nil
	case s.lists[b.choice.split] == nil:
		return bySplit[b.choice.split], nil, nil
	}
	files = slices.Clone(s.splits[b.choice.split])
	for _, list := range s.lists[b.choice.split] {
		var named []string
		var absent []record
		// Where splits have folders as well as lists, the same name may be in several.
		if own := bySplit[b.choice.split]; len(bySplit) > 1 && own != nil {
			named, absent, _ = readList(list, own) // a flaw comes again below
		}
		if named == nil || len(absent) > 0 {
			if named, absent, err = readList(list, s.labels); err != nil {
				return nil, nil, err
			}
		}
		files, missing = append(files, named...), append(missing, absent...)
	}
	return unique(files), missing, nil
}
