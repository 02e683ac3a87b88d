package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

// A survey is what a set's folder holds.
type survey struct {
	root       string // the folder, or the folder of the file
	format     formats.Format
	labels     []string            // the label files
	lists      map[string][]string // train.txt and the like, by split
	splits     map[string][]string // label files by split, where a data.yaml says so
	categories []formats.Category  // where they are declared apart from the labels
	numbers    map[string]int      // of those, in YOLO's files
	excluded   *filetree.Exclusion // or nil
	pictures   []string
	problems   []Problem
}

// ErrNoLabels is wrapped by the error of [Open] for a place that holds no labelled boxes.
var ErrNoLabels = errors.New(formats.Supported)

// file surveys a set that is named by its label file or its data.yaml.
func (s *survey) file(ctx context.Context, path string, jobs int) error {
	if formats.IsYAML(path) {
		c, err := formats.ReadYOLOConfig(path)
		if err != nil {
			return err
		}
		if c.Names == nil && !c.Counted {
			return fmt.Errorf(`%s: YOLO's data.yaml needs the "names" of its classes`, path)
		}
		s.root = yoloRoot(c)
		return s.folder(ctx, c, jobs)
	}
	found, err := formats.RecogniseFile(path)
	switch {
	case err != nil:
		return err
	case isEmpty(path):
		return fmt.Errorf("%s: the file is empty", path)
	case found.Name == "" && formats.HasExt(path, ".csv", ".tsv"):
		found.Read = formats.Whole(formats.ReadTable) // which says what is missing
	case found.Name == "":
		return fmt.Errorf("%s: not a label file; %w", path, ErrNoLabels)
	case found.Read == nil:
		return fmt.Errorf("%s: this is %s; %s", path, found.Name, formats.Supported)
	}
	s.root, s.format, s.labels, s.lists = filepath.Dir(path), found, []string{path}, nil
	if found.Name == formats.YOLOName {
		return s.configureYOLO(ctx, nil)
	}
	return nil
}

// folder finds the label files in and below the root. Given a data.yaml, it takes only YOLO's.
func (s *survey) folder(ctx context.Context, yolo *formats.YOLOConfig, jobs int) error {
	root := s.root
	files, failed, err := filetree.Files(ctx, root)
	if err != nil {
		return err
	}
	files = slices.DeleteFunc(files, s.excludes)
	for _, err := range failed {
		s.problems = append(s.problems, unreadable(root, err, "folder left out"))
	}
	var candidates []string
	for _, file := range files {
		switch {
		case filetree.IsPicture(file):
			s.pictures = append(s.pictures, file)
		case formats.HasExt(file, ".txt"):
			if s.noteList(file); !formats.IsNamesFile(file) {
				candidates = append(candidates, file)
			}
		case yolo == nil && (formats.HasExt(file, ".json", ".xml", ".csv", ".tsv") || strings.EqualFold(filepath.Base(file), formats.HuggingFaceFile)):
			candidates = append(candidates, file)
		}
	}
	// SUN09's split comes with the labels that were cleaned for it.
	if i := slices.IndexFunc(files, formats.IsSUN09Split); i >= 0 && yolo == nil {
		s.format, s.labels, s.lists = formats.SUN09(), files[i:i+1], nil
		return nil
	}
	kinds, errs := make([]formats.Format, len(candidates)), make([]error, len(candidates))
	if err := parallel.For(ctx, jobs, len(candidates), func(_, i int) error {
		kinds[i], errs[i] = formats.RecogniseFile(candidates[i])
		return nil
	}); err != nil {
		return err
	}
	s.passOver(candidates, kinds, yolo != nil)
	// Empty files show no format, but beside a list of classes they are YOLO's background.
	if !slices.ContainsFunc(kinds, func(f formats.Format) bool { return f.Name != "" }) && (yolo != nil || slices.ContainsFunc(files, formats.IsNamesFile)) {
		for i, file := range candidates {
			if formats.HasExt(file, ".txt") && !isNote(file) && isEmpty(file) {
				kinds[i] = formats.YOLO()
			}
		}
	}
	err = s.chooseLabels(candidates, kinds, errs)
	switch {
	case errors.Is(err, ErrNoLabels) && yolo != nil:
		// Its entries may all lead out of its folder.
		if s.format = formats.YOLO(); s.configureYOLO(ctx, yolo) == nil && len(s.labels) > 0 {
			return nil
		}
	case errors.Is(err, ErrNoLabels) && s.findMasks():
		return nil
	case err == nil && s.format.Name == formats.YOLOName:
		return s.configureYOLO(ctx, yolo)
	}
	return err
}

// passOver takes the readers from the formats that yield, if there is another.
func (s *survey) passOver(files []string, kinds []formats.Format, named bool) {
	if !named && !slices.ContainsFunc(kinds, func(f formats.Format) bool { return f.Read != nil && !f.Yields }) {
		return
	}
	for i, f := range kinds {
		if !f.Yields {
			continue
		}
		if kinds[i].Read = nil; !named {
			s.problems, named = append(s.problems, problem(files[i], 0, "not read", "%s lies beside labels in another format", f.Name)), true
		}
	}
}

// chooseLabels settles the set's format, and which of the files are its labels.
func (s *survey) chooseLabels(files []string, kinds []formats.Format, errs []error) error {
	first := slices.IndexFunc(kinds, func(f formats.Format) bool { return f.Read != nil && !f.Plain })
	if first < 0 {
		first = slices.IndexFunc(kinds, func(f formats.Format) bool { return f.Read != nil })
	}
	if first < 0 {
		return noLabels(s.root, files, kinds, errs)
	}
	s.format = kinds[first]
	labelDirs, passed := map[string]bool{}, false
	for i, f := range kinds {
		switch {
		case f.Read == nil:
		case f.Name == s.format.Name:
			labelDirs[filepath.Dir(files[i])] = true
		case f.Plain == s.format.Plain:
			return fmt.Errorf("%s holds labels in two formats, %s (%s) and %s (%s); name the file or the folder to use",
				s.root, s.format.Name, files[first], f.Name, files[i])
		case !passed:
			passed = true
			s.problems = append(s.problems, problem(files[i], 0, "not read", "%s lies beside the labels in %s", f.Name, s.format.Name))
		}
	}
	for i, file := range files {
		// A file that looks like one of the labels but is too broken to recognise must be reported.
		amongLabels := kinds[i].Name == "" && strings.EqualFold(filepath.Ext(file), filepath.Ext(files[first]))
		if s.format.PerPicture {
			amongLabels = amongLabels && !isNote(file) && (labelDirs[filepath.Dir(file)] || s.format.Plain && isEmpty(file))
		} else {
			amongLabels = amongLabels && isSplitFile(file, errs[i])
		}
		if kinds[i].Name == s.format.Name || amongLabels {
			s.labels = append(s.labels, file)
		}
	}
	// COCO's own release keeps captions and key points beside the boxes.
	if boxes := slices.DeleteFunc(slices.Clone(s.labels), func(file string) bool {
		return !strings.HasPrefix(filepath.Base(file), "instances_")
	}); len(boxes) > 0 && !s.format.PerPicture {
		s.labels = boxes
	}
	return nil
}

// isNote reports whether a text file is named as a list or a note is, and not after a picture.
func isNote(file string) bool {
	name := strings.ToLower(stem(filepath.Base(file)))
	return formats.HasExt(file, ".txt") && (formats.SplitNamed(name) != "" || strings.HasPrefix(name, "readme") || strings.HasPrefix(name, "licen"))
}

// isSplitFile reports whether a file is named after a split but is empty or cannot be opened.
func isSplitFile(file string, openErr error) bool {
	return splitOfFile(file) != "" && (openErr != nil || isEmpty(file))
}

func isEmpty(file string) bool {
	info, err := os.Stat(file)
	return err == nil && info.Size() == 0
}

// noteList records file if it lists the pictures of a split.
func (s *survey) noteList(file string) {
	dir := filepath.Dir(file)
	sets := strings.EqualFold(filepath.Base(dir), "ImageSets") ||
		strings.EqualFold(filepath.Base(dir), "Main") && strings.EqualFold(filepath.Base(filepath.Dir(dir)), "ImageSets")
	// An archive often unpacks into one more folder than its user expects.
	near := dir == s.root || filepath.Dir(dir) == s.root
	split := formats.SplitNamed(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if old, listed := s.lists[split]; split != "" && (sets || near) && (!listed || len(file) < len(old[0])) {
		s.lists[split] = []string{file}
	}
}

func noLabels(root string, files []string, kinds []formats.Format, errs []error) error {
	for i, f := range kinds {
		if f.Name != "" {
			return fmt.Errorf("%s: this is %s; %s", files[i], f.Name, formats.Supported)
		}
		if errs[i] != nil {
			return errs[i]
		}
	}
	if len(files) > 0 {
		why := "is not a label file"
		if isEmpty(files[0]) {
			why = "is empty"
		} else if formats.HasExt(files[0], ".csv", ".tsv") {
			why = "lacks " + formats.TableHeader
		}
		return fmt.Errorf("%s: found no labels (%s %s); %w", root, files[0], why, ErrNoLabels)
	}
	return fmt.Errorf("%s: found no labels; %w", root, ErrNoLabels)
}

// unreadable describes an error in reading file.
func unreadable(file string, err error, action string) Problem {
	p := Problem{File: file, Message: strings.TrimPrefix(err.Error(), file+": "), Action: action, Unreadable: true}
	if located, ok := errors.AsType[*textfile.Error](err); ok {
		p.File, p.Line, p.Message = located.File, located.Line, located.Err.Error()
	}
	return p
}
