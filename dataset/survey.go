package dataset

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

// A survey is what a set's folder holds.
type survey struct {
	root       string // the folder, or the folder of the file
	format     format
	labels     []string            // the label files
	lists      map[string]string   // train.txt and the like, by split
	splits     map[string][]string // label files by split, where a data.yaml says so
	categories []category          // where they are declared apart from the labels
	pictures   []string
	problems   []Problem
}

// ErrNoLabels is wrapped by the error of [Open] for a place that holds no labelled boxes.
var ErrNoLabels = errors.New(formatsRead)

func surveyFile(ctx context.Context, path string, jobs int) (*survey, error) {
	if isYAML(path) {
		c, err := readYOLOConfig(path)
		if err != nil {
			return nil, err
		}
		if c.names == nil {
			return nil, fmt.Errorf(`%s: YOLO's data.yaml needs the "names" of its classes`, path)
		}
		return surveyFolder(ctx, c.root(), c, jobs)
	}
	found, err := recogniseFile(path)
	switch {
	case err != nil:
		return nil, err
	case isEmpty(path):
		return nil, fmt.Errorf("%s: the file is empty", path)
	case found.name == "" && hasExt(path, ".csv", ".tsv"):
		found.read = whole(readTable) // which says what is missing
	case found.name == "":
		return nil, fmt.Errorf("%s: not a label file; %w", path, ErrNoLabels)
	case found.read == nil:
		return nil, fmt.Errorf("%s: this is %s; %s", path, found.name, formatsRead)
	}
	s := &survey{root: filepath.Dir(path), format: found, labels: []string{path}, lists: map[string]string{}}
	if found.name == yoloName {
		err = s.configureYOLO(nil)
		s.lists, s.splits = nil, nil
	}
	return s, err
}

// surveyFolder finds the label files in and below root. Given a data.yaml, it takes only YOLO's.
func surveyFolder(ctx context.Context, root string, yolo *yoloConfig, jobs int) (*survey, error) {
	files, failed, err := filetree.Files(ctx, root)
	if err != nil {
		return nil, err
	}
	s := &survey{root: root, lists: map[string]string{}}
	for _, err := range failed {
		s.problems = append(s.problems, unreadable(root, err, "folder left out"))
	}
	var candidates []string
	for _, file := range files {
		switch {
		case filetree.IsPicture(file):
			s.pictures = append(s.pictures, file)
		case hasExt(file, ".txt"):
			if s.noteList(file); !isNamesFile(file) {
				candidates = append(candidates, file)
			}
		case yolo == nil && hasExt(file, ".json", ".xml", ".csv", ".tsv"):
			candidates = append(candidates, file)
		}
	}
	// SUN09's split comes with the labels that were cleaned for it.
	if i := slices.IndexFunc(files, isSUN09Split); i >= 0 && yolo == nil {
		s.format, s.labels, s.lists = format{name: "SUN09", read: readSUN09}, files[i:i+1], nil
		return s, nil
	}
	formats, errs := make([]format, len(candidates)), make([]error, len(candidates))
	if err := parallel.For(ctx, jobs, len(candidates), func(_, i int) error {
		formats[i], errs[i] = recogniseFile(candidates[i])
		return nil
	}); err != nil {
		return nil, err
	}
	// Empty files show no format, but beside a list of classes they are YOLO's background.
	if !slices.ContainsFunc(formats, func(f format) bool { return f.name != "" }) && (yolo != nil || slices.ContainsFunc(files, isNamesFile)) {
		for i, file := range candidates {
			if hasExt(file, ".txt") && !isNote(file) && isEmpty(file) {
				formats[i] = yoloFormat()
			}
		}
	}
	if err := s.chooseLabels(candidates, formats, errs); err != nil {
		return nil, err
	}
	if s.format.name == yoloName {
		err = s.configureYOLO(yolo)
	}
	return s, err
}

// chooseLabels settles the set's format, and which of the files are its labels.
func (s *survey) chooseLabels(files []string, formats []format, errs []error) error {
	first := slices.IndexFunc(formats, func(f format) bool { return f.read != nil && !f.plain })
	if first < 0 {
		first = slices.IndexFunc(formats, func(f format) bool { return f.read != nil })
	}
	if first < 0 {
		return noLabels(s.root, files, formats, errs)
	}
	s.format = formats[first]
	labelDirs, passed := map[string]bool{}, false
	for i, f := range formats {
		switch {
		case f.read == nil:
		case f.name == s.format.name:
			labelDirs[filepath.Dir(files[i])] = true
		case f.plain == s.format.plain:
			return fmt.Errorf("%s holds labels in two formats, %s (%s) and %s (%s); name the file or the folder to use",
				s.root, s.format.name, files[first], f.name, files[i])
		case !passed:
			passed = true
			s.problems = append(s.problems, problem(files[i], 0, "not read", "%s lies beside the labels in %s", f.name, s.format.name))
		}
	}
	for i, file := range files {
		// A file that looks like one of the labels but is too broken to recognise must be reported.
		amongLabels := formats[i].name == "" && strings.EqualFold(filepath.Ext(file), filepath.Ext(files[first]))
		if s.format.perPicture {
			amongLabels = amongLabels && !isNote(file) && (labelDirs[filepath.Dir(file)] || s.format.plain && isEmpty(file))
		} else {
			amongLabels = amongLabels && isSplitFile(file, errs[i])
		}
		if formats[i].name == s.format.name || amongLabels {
			s.labels = append(s.labels, file)
		}
	}
	// COCO's own release keeps captions and key points beside the boxes.
	if boxes := slices.DeleteFunc(slices.Clone(s.labels), func(file string) bool {
		return !strings.HasPrefix(filepath.Base(file), "instances_")
	}); len(boxes) > 0 && !s.format.perPicture {
		s.labels = boxes
	}
	return nil
}

// isNote reports whether a text file is named as a list or a note is, and not after a picture.
func isNote(file string) bool {
	name := strings.ToLower(stem(filepath.Base(file)))
	return hasExt(file, ".txt") && (splitNamed(name) != "" || strings.HasPrefix(name, "readme") || strings.HasPrefix(name, "licen"))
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
	split := splitNamed(strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)))
	if old, listed := s.lists[split]; split != "" && (sets || near) && (!listed || len(file) < len(old)) {
		s.lists[split] = file
	}
}

func noLabels(root string, files []string, formats []format, errs []error) error {
	for i, f := range formats {
		if f.name != "" {
			return fmt.Errorf("%s: this is %s; %s", files[i], f.name, formatsRead)
		}
		if errs[i] != nil {
			return errs[i]
		}
	}
	if len(files) > 0 {
		why := "is not a label file"
		if isEmpty(files[0]) {
			why = "is empty"
		} else if hasExt(files[0], ".csv", ".tsv") {
			why = "lacks " + tableHeader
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
