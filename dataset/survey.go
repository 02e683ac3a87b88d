package dataset

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/textfile"
)

// A format is a kind of label file.
type format struct {
	name string
	// read is nil for a format that is recognised only to be named in a message.
	read func(file string, text []byte) (*sheet, error)
	// perPicture is set where each picture has a file of its own.
	perPicture bool
}

// recognise names the format of a file from its first bytes. The zero format means
// that it is no label file.
func recognise(head []byte) format {
	head = bytes.TrimSpace(textfile.Decode(head))
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return hasKey(head, key) })
	}
	switch {
	case bytes.HasPrefix(head, []byte("<")):
		switch textfile.XMLRoot(head) {
		case "annotation":
			return format{"VOC or LabelMe XML", readAnnotation, true}
		case "dataset":
			return format{"imglab", readImglab, false}
		case "annotations":
			return format{name: "CVAT XML"}
		}
	case bytes.HasPrefix(head, []byte("{")) && has("shapes"):
		return format{name: "labelme JSON"}
	case bytes.HasPrefix(head, []byte("[")):
		if has("category_id") {
			return format{name: "COCO results"}
		}
	// Text in front of the "{" is for the reader to report; passing over the file would hide a split.
	case has("file_name", "coco_url", "category_id", "annotations", "categories"):
		return format{"COCO", readCOCO, false}
	}
	return format{}
}

// hasKey reports whether key occurs in JSON text as a key, and not only as a value
// such as a class's name.
func hasKey(text []byte, key string) bool {
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte(`"`+key+`"`)); !found {
			return false
		}
		if bytes.HasPrefix(bytes.TrimLeft(text, " \t\n"), []byte(":")) {
			return true
		}
	}
}

func recogniseFile(path string) (format, error) {
	f, err := os.Open(path)
	if err != nil {
		return format{}, err
	}
	defer f.Close()
	// Nearly every file shows its kind at once; a long preamble gets a second look.
	var head bytes.Buffer
	for _, more := range []int64{1 << 10, 1 << 20} {
		if _, err := head.ReadFrom(io.LimitReader(f, more)); err != nil {
			return format{}, err
		}
		if found := recognise(head.Bytes()); found.name != "" {
			return found, nil
		}
	}
	return format{}, nil
}

// A survey is what a set's folder holds.
type survey struct {
	root     string // the folder, or the folder of the file
	format   format
	labels   []string          // the label files
	lists    map[string]string // train.txt and the like, by split
	pictures []string
	problems []Problem
}

const formatsRead = "hdet reads COCO JSON, PASCAL VOC XML, LabelMe XML and dlib's imglab XML"

func surveyFile(path string) (*survey, error) {
	found, err := recogniseFile(path)
	switch {
	case err != nil:
		return nil, err
	case isEmpty(path):
		return nil, fmt.Errorf("%s: the file is empty", path)
	case found.name == "":
		return nil, fmt.Errorf("%s: not a label file; %s", path, formatsRead)
	case found.read == nil:
		return nil, fmt.Errorf("%s: this is %s; %s", path, found.name, formatsRead)
	}
	return &survey{root: filepath.Dir(path), format: found, labels: []string{path}}, nil
}

func surveyFolder(ctx context.Context, root string, jobs int) (*survey, error) {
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
		switch ext := strings.ToLower(filepath.Ext(file)); {
		case filetree.IsPicture(file):
			s.pictures = append(s.pictures, file)
		case ext == ".json" || ext == ".xml":
			candidates = append(candidates, file)
		case ext == ".txt":
			s.noteList(file)
		}
	}
	formats, errs := make([]format, len(candidates)), make([]error, len(candidates))
	if err := parallel.For(ctx, jobs, len(candidates), func(_, i int) error {
		formats[i], errs[i] = recogniseFile(candidates[i])
		return nil
	}); err != nil {
		return nil, err
	}
	first := slices.IndexFunc(formats, func(f format) bool { return f.read != nil })
	if first < 0 {
		return nil, noLabels(root, candidates, formats, errs)
	}
	s.format = formats[first]
	labelDirs := map[string]bool{}
	for i, f := range formats {
		if f.read == nil {
			continue
		}
		if f.name != s.format.name {
			return nil, fmt.Errorf("%s holds labels in two formats, %s (%s) and %s (%s); name the file or the folder to use",
				root, s.format.name, candidates[first], f.name, candidates[i])
		}
		labelDirs[filepath.Dir(candidates[i])] = true
	}
	for i, file := range candidates {
		// A file that looks like one of the labels but is too broken to recognise must be reported.
		amongLabels := formats[i].name == "" && strings.EqualFold(filepath.Ext(file), filepath.Ext(candidates[first])) &&
			(s.format.perPicture && labelDirs[filepath.Dir(file)] || !s.format.perPicture && isSplitFile(file, errs[i]))
		if formats[i].read != nil || amongLabels {
			s.labels = append(s.labels, file)
		}
	}
	// COCO's own release keeps captions and key points beside the boxes.
	if boxes := slices.DeleteFunc(slices.Clone(s.labels), func(file string) bool {
		return !strings.HasPrefix(filepath.Base(file), "instances_")
	}); len(boxes) > 0 && !s.format.perPicture {
		s.labels = boxes
	}
	return s, nil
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
		return fmt.Errorf("%s: found no labels (%s is not a label file); %s", root, files[0], formatsRead)
	}
	return fmt.Errorf("%s: found no labels; %s", root, formatsRead)
}

// unreadable describes an error in reading file.
func unreadable(file string, err error, action string) Problem {
	p := Problem{File: file, Message: strings.TrimPrefix(err.Error(), file+": "), Action: action, Unreadable: true}
	if located, ok := errors.AsType[*textfile.Error](err); ok {
		p.File, p.Line, p.Message = located.File, located.Line, located.Err.Error()
	}
	return p
}
