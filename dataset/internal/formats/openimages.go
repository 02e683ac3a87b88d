package formats

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// filesNear returns the files that accept takes by their names in lower case, in the first of the folders that has any.
func filesNear(file string, folders []string, accept func(name string) bool) (files []string) {
	for _, folder := range folders {
		dir := filepath.Join(filepath.Dir(file), folder)
		entries, _ := os.ReadDir(dir) // most of these do not exist
		for _, entry := range entries {
			if name := strings.ToLower(entry.Name()); !filetree.IsJunk(name) && accept(name) {
				files = append(files, filepath.Join(dir, entry.Name()))
			}
		}
		if len(files) > 0 {
			break
		}
	}
	return files
}

// nameOpenImagesClasses replaces codes such as /m/01yrx by the names in a table of
// class descriptions near the file, if there is one.
func (s *Sheet) nameOpenImagesClasses(file string) error {
	tables := filesNear(file, []string{".", "..", "../metadata"}, func(name string) bool {
		return name == "classes.csv" || strings.Contains(name, "class-descriptions")
	})
	if len(tables) == 0 {
		return nil
	}
	names, err := ReadRenames(tables[0])
	rename := func(class *string) {
		if strings.HasPrefix(*class, "/") {
			*class = cmp.Or(names[*class], *class)
		}
	}
	for _, r := range s.Records {
		for i := range r.Labels {
			rename(&r.Labels[i].Class)
		}
		for i := range r.Checked {
			rename(&r.Checked[i])
		}
	}
	return err
}

// splitWord returns the split that a file's name mentions, or "".
func splitWord(name string) (split string) {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return strings.ContainsRune("-_. ", r) }) {
		split = cmp.Or(split, SplitNamed(word))
	}
	return split
}

// checkOpenImages reads the image-level labels that people verified, if they lie beside the
// boxes. A picture was checked only for the classes that they list for it, as present or absent.
func (s *Sheet) checkOpenImages(file string) error {
	tables := filesNear(file, []string{"."}, func(name string) bool {
		verified := strings.Contains(name, "imagelabels") && !strings.Contains(name, "machine") || name == "classifications.csv"
		return verified && HasExt(name, ".csv") && splitWord(name) == splitWord(filepath.Base(file))
	})
	if len(tables) == 0 {
		return nil
	}
	for _, table := range tables {
		text, err := textfile.Read(table)
		if err == nil {
			err = s.AddImageLabels(table, text)
		}
		if err != nil {
			return err
		}
	}
	for i := range s.Records {
		r := &s.Records[i]
		r.Partly = true
		for _, l := range r.Labels {
			r.Checked = append(r.Checked, l.Class)
		}
	}
	return nil
}

// AddImageLabels reads a table of Open Images' image-level labels. A picture that has no
// box but is known to lack a class joins the set, if it is there.
func (s *Sheet) AddImageLabels(file string, text []byte) error {
	byRef, boxed := map[string]int{}, map[string]string{}
	for i, r := range s.Records {
		byRef[r.Ref] = i
		for _, l := range r.Labels {
			boxed[l.Class] = l.Class
		}
	}
	var columns []int
	return textfile.Rows(file, text, ',', func(line int, cells []string) error {
		if columns == nil {
			columns = []int{slices.Index(cells, "ImageID"), slices.Index(cells, "LabelName"), slices.Index(cells, "Confidence")}
			if slices.Min(columns) < 0 {
				return Flaw(file, line, "image-level labels need the columns ImageID, LabelName and Confidence")
			}
			return nil
		}
		if len(cells) <= slices.Max(columns) {
			return Flaw(file, line, "the row has only %d cells", len(cells))
		}
		// Where a class is present and has no box, its objects are unknown.
		ref, class := cells[columns[0]], boxed[textfile.Name(cells[columns[1]])]
		if class == "" || ref == "" || isSet(cells[columns[2]]) {
			return nil
		}
		at, known := byRef[ref]
		if !known {
			at, byRef[ref] = len(s.Records), len(s.Records)
			s.Records = append(s.Records, Record{File: file, Line: line, Ref: ref, Optional: true})
		}
		s.Records[at].Checked = append(s.Records[at].Checked, class)
		return nil
	})
}
