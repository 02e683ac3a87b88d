package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// HuggingFaceFile is the name of the labels of an image folder.
const HuggingFaceFile = "metadata.jsonl"

// classKeys are the names that sets give to the class, those that hold words first.
func classKeys() []string {
	return []string{"category_name", "category_names", "class_name", "names", "name", "categories", "category", "labels", "label", "classes", "class", "category_id", "category_ids"}
}

// ReadHuggingFace reads the metadata.jsonl of an image folder: on each line a "file_name" and its
// "objects", whose boxes are COCO's.
func ReadHuggingFace(file string, text []byte) (*Sheet, error) {
	s, largest := &Sheet{Format: "huggingface", Partial: true}, 0.0
	numbered := false
	err := eachLine(file, text, func(number int, line string) error {
		var row struct {
			FileName      scalar `json:"file_name"`
			Width, Height scalar
			Objects       json.RawMessage
		}
		if err := json.Unmarshal([]byte(line), &row); err != nil {
			return fmt.Errorf("broken JSON: %s", strings.TrimPrefix(err.Error(), "json: "))
		} else if row.FileName == "" {
			return errors.New(`the line has no "file_name"`)
		}
		r := Record{File: file, Line: number, Ref: string(row.FileName), Width: declaredSize(string(row.Width)), Height: declaredSize(string(row.Height))}
		r.Unlabelled = row.Objects == nil || string(row.Objects) == "null"
		objects, err := huggingFaceObjects(row.Objects)
		if err != nil {
			return err
		}
		for _, o := range objects {
			l, err := huggingFaceLabel(o)
			if err != nil {
				return err
			}
			l.Line, largest = number, max(largest, l.Box.X, l.Box.Y, l.Box.W, l.Box.H)
			numbered = numbered || numberText.MatchString(l.Class)
			s.add(&r, l)
		}
		s.Records = append(s.Records, r)
		return nil
	})
	if err == nil && len(s.Records) == 0 {
		err = Flaw(file, 0, "the file is empty")
	} else if err == nil && largest > 0 && largest <= 1 {
		err = Flaw(file, 0, `no "bbox" has a number above 1, and fractions may be corners or a centre; write [x, y, width, height] in pixels`)
	}
	s.noteCorners(file)
	if numbered {
		s.note(file, 0, "classes named by their numbers; --rename names them", "its classes are numbers")
	}
	return s, err
}

// huggingFaceObjects accepts a list of objects, or one object of lists.
func huggingFaceObjects(text json.RawMessage) (objects []map[string]json.RawMessage, err error) {
	if text == nil || json.Unmarshal(text, &objects) == nil {
		return objects, nil
	}
	var columns map[string][]json.RawMessage
	if json.Unmarshal(text, &columns) != nil {
		return nil, errors.New(`"objects" holds neither objects nor lists`)
	}
	objects = make([]map[string]json.RawMessage, max(len(columns["bbox"]), len(columns["bboxes"])))
	for i := range objects {
		objects[i] = map[string]json.RawMessage{}
	}
	for _, key := range append(classKeys(), "bbox", "bboxes", "iscrowd") {
		if values := columns[key]; values != nil && len(values) != len(objects) {
			return nil, fmt.Errorf(`there are %d of %q for %d of "bbox"`, len(values), key, len(objects))
		}
		for i, value := range columns[key] {
			objects[i][key] = value
		}
	}
	return objects, nil
}

func huggingFaceLabel(o map[string]json.RawMessage) (l Label, err error) {
	var box []scalar
	if json.Unmarshal([]byte(cmp.Or(string(o["bbox"]), string(o["bboxes"]))), &box) != nil || len(box) != 4 {
		return l, errors.New(`a "bbox" must be the four numbers [x, y, width, height]`)
	}
	v, err := numbers(box...)
	if err != nil {
		return l, err
	}
	l.Box, l.Class, l.Crowd = imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}, unnamedClass, isSet(string(o["iscrowd"]))
	l.Ignore = l.Crowd
	for _, key := range classKeys() {
		var name scalar
		if json.Unmarshal(o[key], &name) == nil {
			l.Class = textfile.Name(string(name))
			break
		}
	}
	return l, nil
}
