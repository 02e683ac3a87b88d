package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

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

	checks              map[int]*lvisLists // by position in sheet.records
	stuff               map[int32]bool     // the categories that are no objects
	panoptic, inSegment bool
}

// NewCOCOReader starts on a file.
func NewCOCOReader(file string, j *textfile.JSON) *COCOReader {
	return &COCOReader{
		file: file, json: j, Sheet: Sheet{Format: "coco"}, Images: map[int32]int{}, Classes: map[int32]string{},
		Keys: map[string]bool{}, FileNames: map[int32]string{}, ClassNames: map[int32]string{},
		checks: map[int]*lvisLists{}, stuff: map[int32]bool{},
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
		case "info":
			text, err := r.json.Raw()
			r.Sheet.Uploads = bytes.Contains(text, []byte(`"Label Studio"`))
			return err
		}
		return r.json.Skip()
	})
}

// fields reads an object's id, and the texts of the keys that it is given. other reads the rest.
func (r *COCOReader) fields(texts map[string]*string, other func(key string) error) (id ID, err error) {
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
			return other(key)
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
	var lists *lvisLists
	id, err := r.fields(map[string]*string{"file_name": &ref, "coco_url": &url, "width": &width, "height": &height}, func(key string) error {
		if key != "neg_category_ids" && key != "not_exhaustive_category_ids" {
			return r.json.Skip()
		}
		if lists == nil {
			lists = &lvisLists{}
		}
		if key == "neg_category_ids" {
			return r.json.Decode(&lists.absent)
		}
		return r.json.Decode(&lists.incomplete)
	})
	if err != nil {
		return err
	}
	if ref == "" && url != "" {
		// LVIS draws each of its splits from several of COCO's folders.
		if ref = path.Base(url); strings.Count(url, "/") > 3 {
			ref = path.Join(path.Base(path.Dir(url)), ref)
		}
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
	if r.Images[n] = len(r.Sheet.Records); lists != nil {
		r.checks[len(r.Sheet.Records)] = lists
	}
	r.Sheet.Records = append(r.Sheet.Records, Record{File: r.file, Line: line, Ref: ref, ID: id, Width: declaredSize(width), Height: declaredSize(height)})
	return nil
}

func (r *COCOReader) category() error {
	line := r.json.Line()
	var name, isThing, frequency string
	id, err := r.fields(map[string]*string{"name": &name, "isthing": &isThing, "frequency": &frequency}, func(string) error { return r.json.Skip() })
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
	r.Classes[n], r.stuff[n] = name, isThing != "" && !isSet(isThing)
	r.Sheet.Categories = append(r.Sheet.Categories, Category{name, id, frequency})
	return nil
}

// A cocoDraft is an entry that is being read.
type cocoDraft struct {
	cocoEntry
	bbox                [4]float64
	count               int  // of the numbers in bbox
	shaped              bool // it has a key for a shape, which may be empty
	fault               error
	attributes          cvatAttributes
	fileName, className string
	segments            []cocoDraft // of a panoptic annotation
}

// Entry reads one annotation or result.
func (r *COCOReader) Entry() error {
	var e cocoDraft
	if err := r.draft(&e); err != nil {
		return err
	}
	if e.segments == nil {
		return r.keep(&e)
	}
	r.panoptic = true
	for _, segment := range e.segments {
		segment.Image = e.Image
		if err := r.keep(&segment); err != nil {
			return err
		}
	}
	return nil
}

func (r *COCOReader) draft(e *cocoDraft) error {
	j, line := r.json, r.json.Line()
	e.cocoEntry, r.polygons = cocoEntry{Line: uint32(line), Image: -1, Category: -1}, r.polygons[:0]
	err := j.Object(func(key string) (err error) {
		var text []byte
		switch key {
		case "image_id":
			e.Image, err = r.id(&r.ImageIDs, line)
		case "category_id":
			e.Category, err = r.id(&r.CategoryIDs, line)
		case "bbox":
			err = r.bbox(e)
		case "segmentation":
			text, err = j.Raw()
			r.polygons, e.shaped = append(r.polygons[:0], text...), true
		case "keypoints":
			e.shaped, err = true, j.Skip()
		case "segments_info":
			if r.inSegment {
				return j.Skip()
			}
			r.inSegment = true
			e.segments, err = r.segments()
			r.inSegment = false
		case "attributes":
			text, err = j.Raw()
			e.attributes = parseAttributes(text)
		case "area":
			if text, err = j.Raw(); len(text) > 0 {
				e.area, _ = textfile.NumberBytes(bytes.Trim(text, `"`)) // without one, the box's own serves
			}
		case "score":
			if text, err = j.Scalar(); len(text) > 0 {
				var bad error
				e.Score, bad = textfile.NumberBytes(text)
				e.HasScore, e.fault = true, cmp.Or(e.fault, bad)
			}
		case "iscrowd", "ignore", "difficult", "truncated":
			if text, err = j.Scalar(); string(text) != "0" && isSet(string(text)) {
				e.crowd, e.truncated, e.ignore = e.crowd || key == "iscrowd", e.truncated || key == "truncated", e.ignore || key != "truncated"
			}
		case "file_name":
			text, err = j.Scalar()
			e.fileName = string(text)
		case "category_name":
			text, err = j.Scalar()
			e.className = string(text)
		default:
			err = j.Skip()
		}
		return err
	})
	e.Box = imaging.Box{X: e.bbox[0], Y: e.bbox[1], W: e.bbox[2], H: e.bbox[3]}
	switch {
	case e.count == 0 && e.fault == nil:
		e.Box, e.fault = segmentationHull(r.polygons)
	case e.count != 4:
		e.fault = fmt.Errorf(`"bbox" has %d numbers, not the four of [x, y, width, height]`, e.count)
	case !bytes.ContainsAny(r.polygons, "0123456789"): // the box of an outline is turned already
		e.Box = e.attributes.turn(e.Box)
	}
	return err
}

func (r *COCOReader) segments() ([]cocoDraft, error) {
	segments := []cocoDraft{}
	err := r.json.List(func() error {
		segments = append(segments, cocoDraft{})
		return r.draft(&segments[len(segments)-1])
	})
	return segments, err
}

// bbox reads a list of numbers, or the object that some tools write in its place.
func (r *COCOReader) bbox(e *cocoDraft) error {
	e.count, e.shaped = 0, true
	switch r.json.Kind() {
	case '{':
		var named namedBox
		err := r.json.Decode(&named)
		v, bad := named.numbers()
		if e.count = 4; bad != nil {
			e.fault = fmt.Errorf(`"bbox" needs x, y, width and height: %w`, bad)
		}
		copy(e.bbox[:], v)
		return err
	case '"', '0':
		return Flaw(r.file, r.json.Line(), `"bbox" must be a list: [x, y, width, height]`)
	}
	return r.json.List(func() error {
		text, err := r.json.Scalar()
		v, bad := coordinateBytes(text)
		e.bbox[e.count%4], e.count, e.fault = v, e.count+1, cmp.Or(e.fault, bad)
		return err
	})
}

func (r *COCOReader) keep(e *cocoDraft) error {
	switch line := int(e.Line); {
	case e.Image < 0 || e.Category < 0:
		return Flaw(r.file, line, `an annotation needs an "image_id" and a "category_id"`)
	case e.shaped && !e.HasScore && errors.Is(e.fault, errNoShape):
		r.Sheet.note(r.file, line, "object dropped", "an annotation of image %s has no box and no outline", r.ImageIDs.IDs[e.Image])
		return nil
	case e.fault != nil:
		return Flaw(r.file, line, "an annotation of image %s: %w", r.ImageIDs.IDs[e.Image], e.fault)
	}
	if e.fileName != "" {
		r.FileNames[e.Image] = e.fileName
	}
	if e.className != "" {
		r.ClassNames[e.Category] = e.className
	}
	e.ignore, e.truncated = e.ignore || e.attributes.ignored(), e.truncated || isSet(string(e.attributes.Occluded))
	if n := len(r.Entries); n == 0 || len(r.Entries[n-1]) == cap(r.Entries[n-1]) {
		r.Entries = append(r.Entries, make([]cocoEntry, 0, 16<<min(n, 10)))
	}
	last := &r.Entries[len(r.Entries)-1]
	*last = append(*last, e.cocoEntry)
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
