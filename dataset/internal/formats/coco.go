package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// scalar is the text of a JSON string, number or truth value. Tools write one for another.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(s))
	case '[', '{':
		return fmt.Errorf("found %.20s where a number or a string belongs", data)
	case 'n':
		*s = ""
	default:
		*s = scalar(data)
	}
	return nil
}

// numbers reads coordinates from JSON.
func numbers(texts ...scalar) ([]float64, error) {
	values := make([]float64, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = coordinateBytes([]byte(text)); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// cocoEntry is an annotation or a result. Its image and category, which may come later in
// the file, are numbers from an idTable. It is small and has no pointers: there may be millions.
type cocoEntry struct {
	Box                 imaging.Box
	area, Score         float64
	Image, Category     int32
	Line                uint32
	crowd, ignore       bool
	truncated, HasScore bool
}

// COCOReader reads COCO's annotation files and its lists of results.
type COCOReader struct {
	file  string
	json  *textfile.JSON
	Sheet Sheet

	ImageIDs, CategoryIDs idTable
	Images                map[int32]int    // position in sheet.records
	Classes               map[int32]string // name
	Entries               [][]cocoEntry    // in blocks, so that none is copied as they grow
	Keys                  map[string]bool  // at the top of the file

	// The names that the entries of a list of results may carry beside their ids.
	FileNames, ClassNames map[int32]string
	polygons              []byte
}

// NewCOCOReader starts on a file.
func NewCOCOReader(file string, j *textfile.JSON) *COCOReader {
	return &COCOReader{
		file: file, json: j, Sheet: Sheet{Format: "coco"}, Images: map[int32]int{}, Classes: map[int32]string{},
		Keys: map[string]bool{}, FileNames: map[int32]string{}, ClassNames: map[int32]string{},
	}
}

// ReadCOCO reads a COCO annotation file.
func ReadCOCO(file string, j *textfile.JSON) (*Sheet, error) {
	r := NewCOCOReader(file, j)
	if err := r.Document(); err != nil {
		return nil, err
	}
	if !r.Keys["images"] {
		return nil, Flaw(file, 0, `a COCO file needs a list of "images"`)
	}
	for i := range r.Sheet.Records {
		r.Sheet.Records[i].Unlabelled = !r.Keys["annotations"]
	}
	err := r.join()
	return new(r.Sheet), err
}

// Document reads an object with images, categories and annotations.
func (r *COCOReader) Document() error {
	return r.json.Object(func(key string) error {
		r.Keys[key] = true
		switch key {
		case "images":
			return r.json.List(r.image)
		case "categories":
			return r.json.List(r.category)
		case "annotations":
			return r.json.List(r.Entry)
		}
		return r.json.Skip()
	})
}

// fields reads an object's id, and the texts of the keys that it is given.
func (r *COCOReader) fields(texts map[string]*string) (id ID, err error) {
	err = r.json.Object(func(key string) error {
		if key == "id" {
			line := r.json.Line()
			text, err := r.json.Raw()
			if err == nil {
				if err = id.UnmarshalJSON(text); err != nil {
					err = Flaw(r.file, line, "%w", err)
				}
			}
			return err
		}
		if texts[key] == nil {
			return r.json.Skip()
		}
		text, err := r.json.Scalar()
		*texts[key] = string(text)
		return err
	})
	return id, err
}

func (r *COCOReader) image() error {
	line := r.json.Line()
	var ref, url, width, height string
	id, err := r.fields(map[string]*string{"file_name": &ref, "coco_url": &url, "width": &width, "height": &height})
	if err != nil {
		return err
	}
	if ref == "" && url != "" {
		ref = path.Base(url)
	}
	if id == "" || ref == "" {
		return Flaw(r.file, line, `an image needs an "id" and a "file_name"`)
	}
	n := r.ImageIDs.number([]byte(id))
	if other, taken := r.Images[n]; taken {
		if r.Sheet.Records[other].Ref == ref {
			r.Sheet.note(r.file, line, "repeated image read once", "%s is listed twice", ref)
			return nil
		}
		return Flaw(r.file, line, "images %q and %q both have the id %s; give each its own", r.Sheet.Records[other].Ref, ref, id)
	}
	r.Images[n] = len(r.Sheet.Records)
	r.Sheet.Records = append(r.Sheet.Records, Record{File: r.file, Line: line, Ref: ref, ID: id, Width: declaredSize(width), Height: declaredSize(height)})
	return nil
}

func (r *COCOReader) category() error {
	line := r.json.Line()
	var name string
	id, err := r.fields(map[string]*string{"name": &name})
	if err != nil {
		return err
	}
	if name = textfile.Name(name); id == "" || name == "" {
		return Flaw(r.file, line, `a category needs an "id" and a "name"`)
	}
	n := r.CategoryIDs.number([]byte(id))
	if other, taken := r.Classes[n]; taken && other != name {
		return Flaw(r.file, line, "categories %q and %q both have the id %s; give each its own", other, name, id)
	}
	if len(r.Classes) == MaxClasses {
		return Flaw(r.file, line, "%w", ErrTooManyClasses)
	}
	r.Classes[n] = name
	r.Sheet.Categories = append(r.Sheet.Categories, Category{name, id})
	return nil
}

// Entry reads one annotation or result.
func (r *COCOReader) Entry() error {
	var (
		j                   = r.json
		line                = j.Line()
		e                   = cocoEntry{Line: uint32(line), Image: -1, Category: -1}
		bbox                [4]float64
		count               int
		fault               error
		fileName, className string
	)
	r.polygons = r.polygons[:0]
	err := j.Object(func(key string) (err error) {
		var text []byte
		switch key {
		case "image_id":
			e.Image, err = r.id(&r.ImageIDs, line)
		case "category_id":
			e.Category, err = r.id(&r.CategoryIDs, line)
		case "bbox":
			count = 0
			err = j.List(func() error {
				text, err := j.Scalar()
				v, bad := coordinateBytes(text)
				bbox[count%4], count, fault = v, count+1, cmp.Or(fault, bad)
				return err
			})
		case "segmentation":
			text, err = j.Raw()
			r.polygons = append(r.polygons[:0], text...)
		case "area":
			if text, err = j.Raw(); len(text) > 0 {
				e.area, _ = textfile.NumberBytes(bytes.Trim(text, `"`)) // without one, the box's own serves
			}
		case "score":
			if text, err = j.Scalar(); len(text) > 0 {
				var bad error
				e.Score, bad = textfile.NumberBytes(text)
				e.HasScore, fault = true, cmp.Or(fault, bad)
			}
		case "iscrowd", "ignore", "difficult", "truncated":
			if text, err = j.Scalar(); string(text) != "0" && isSet(string(text)) {
				e.crowd, e.truncated, e.ignore = e.crowd || key == "iscrowd", e.truncated || key == "truncated", e.ignore || key != "truncated"
			}
		case "file_name":
			text, err = j.Scalar()
			fileName = string(text)
		case "category_name":
			text, err = j.Scalar()
			className = string(text)
		default:
			err = j.Skip()
		}
		return err
	})
	if err != nil {
		return err
	}
	if e.Image < 0 || e.Category < 0 {
		return Flaw(r.file, line, `an annotation needs an "image_id" and a "category_id"`)
	}
	e.Box = imaging.Box{X: bbox[0], Y: bbox[1], W: bbox[2], H: bbox[3]}
	if count == 0 && fault == nil {
		e.Box, fault = polygonsHull(r.polygons)
	} else if count != 4 {
		fault = fmt.Errorf(`"bbox" has %d numbers, not the four of [x, y, width, height]`, count)
	}
	if fault != nil {
		return Flaw(r.file, line, "an annotation of image %s: %w", r.ImageIDs.IDs[e.Image], fault)
	}
	if fileName != "" {
		r.FileNames[e.Image] = fileName
	}
	if className != "" {
		r.ClassNames[e.Category] = className
	}
	if n := len(r.Entries); n == 0 || len(r.Entries[n-1]) == cap(r.Entries[n-1]) {
		r.Entries = append(r.Entries, make([]cocoEntry, 0, 16<<min(n, 10)))
	}
	last := &r.Entries[len(r.Entries)-1]
	*last = append(*last, e)
	return nil
}

// id reads a reference to an image or a category, and returns its number, or -1 for null.
func (r *COCOReader) id(table *idTable, line int) (int32, error) {
	text, err := r.json.Raw()
	if err != nil || text[0] == 'n' {
		return -1, err
	}
	if err := checkID(text); err != nil {
		return -1, Flaw(r.file, line, "%w", err)
	}
	return table.number(text), nil
}

func polygonsHull(segmentation []byte) (imaging.Box, error) {
	var polygons [][]scalar
	var texts []scalar
	if json.Unmarshal(segmentation, &polygons) == nil {
		for _, polygon := range polygons {
			texts = append(texts, polygon[:len(polygon)&^1]...)
		}
	}
	if len(texts) == 0 {
		return imaging.Box{}, errors.New(`it has neither a "bbox" nor a polygon`)
	}
	xy, err := numbers(texts...)
	if err != nil {
		return imaging.Box{}, err
	}
	return hull(xy), nil
}

// join gives each annotation to its image.
func (r *COCOReader) join() error {
	counts := make([]int, len(r.ImageIDs.IDs))
	for _, block := range r.Entries {
		for i := range block {
			counts[block[i].Image]++
		}
	}
	records := make([]*Record, len(counts))
	for n, at := range r.Images {
		records[n] = &r.Sheet.Records[at]
		records[n].Labels = make([]Label, 0, counts[n])
	}
	used := map[string]int32{}
	for b, block := range r.Entries {
		for _, e := range block {
			class, known := r.Classes[e.Category]
			if !known {
				return Flaw(r.file, int(e.Line), `an annotation has the category_id %s, which "categories" does not list`, r.CategoryIDs.IDs[e.Category])
			}
			used[class] = e.Category
			if records[e.Image] == nil {
				r.Sheet.note(r.file, int(e.Line), "annotation without an image dropped", `an annotation has the image_id %s, which "images" does not list`, r.ImageIDs.IDs[e.Image])
				continue
			}
			records[e.Image].Labels = append(records[e.Image].Labels, Label{Class: class, Line: int(e.Line), Object: Object{
				Box: e.Box, Area: max(e.area, 0), Crowd: e.crowd, Ignore: e.ignore, Truncated: e.truncated,
			}})
		}
		r.Entries[b] = nil
	}
	// Roboflow's empty parent category can have the name of a real one, whose id must win.
	for i, c := range r.Sheet.Categories {
		if n, ok := used[c.Name]; ok && r.CategoryIDs.IDs[n].Key() != c.ID.Key() {
			r.Sheet.Categories[i].ID = r.CategoryIDs.IDs[n]
		}
	}
	return nil
}
