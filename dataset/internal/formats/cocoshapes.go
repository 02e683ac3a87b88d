package formats

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

var errNoShape = errors.New(`it has neither a "bbox" nor a polygon or a mask`)

// segmentationHull returns the box around COCO's polygons, or around its run-length mask.
func segmentationHull(segmentation []byte) (imaging.Box, error) {
	if bytes.HasPrefix(segmentation, []byte("{")) {
		return maskHull(segmentation)
	}
	var polygons [][]scalar
	if json.Unmarshal(segmentation, &polygons) != nil {
		// Some scripts write a lone polygon without the list around it.
		if polygons = make([][]scalar, 1); json.Unmarshal(segmentation, &polygons[0]) != nil {
			return imaging.Box{}, errNoShape
		}
	}
	var texts []scalar
	for _, polygon := range polygons {
		texts = append(texts, polygon[:len(polygon)&^1]...)
	}
	if len(texts) == 0 {
		return imaging.Box{}, errNoShape
	}
	xy, err := numbers(texts...)
	if err != nil {
		return imaging.Box{}, err
	}
	return hull(xy), nil
}

// maskHull reads runs that go down the columns, by turns outside and inside the object.
func maskHull(text []byte) (imaging.Box, error) {
	var mask struct {
		Size   [2]int64        `json:"size"` // height, width
		Counts json.RawMessage `json:"counts"`
	}
	var runs []int64
	var packed string
	errBroken := errors.New(`its mask's "counts" do not fit its "size"`)
	if json.Unmarshal(text, &mask) != nil || min(mask.Size[0], mask.Size[1]) < 1 || max(mask.Size[0], mask.Size[1]) > maxCoordinate {
		return imaging.Box{}, errBroken
	}
	if json.Unmarshal(mask.Counts, &packed) == nil {
		runs = unpackRuns(packed)
	} else if json.Unmarshal(mask.Counts, &runs) != nil {
		return imaging.Box{}, errBroken
	}
	var xy []float64
	height, at := mask.Size[0], int64(0)
	for i, run := range runs {
		if run < 0 || run > height*mask.Size[1]-at {
			return imaging.Box{}, errBroken
		}
		if last := at + run - 1; i%2 == 1 && run > 0 {
			left, right, top, bottom := at/height, last/height+1, at%height, last%height+1
			if right > left+1 {
				top, bottom = 0, height
			}
			xy = append(xy, float64(left), float64(top), float64(right), float64(bottom))
		}
		at += run
	}
	if len(xy) == 0 {
		return imaging.Box{}, errNoShape
	}
	return hull(xy), nil
}

// unpackRuns reads COCO's string of runs. A character, less 48, holds five bits of a signed number,
// lowest first, and a sixth that says that more follow. From the fourth on, a number is the
// difference from the run two before. A broken string gives a negative run.
func unpackRuns(text string) (runs []int64) {
	var value int64
	shift := 0
	for _, c := range []byte(text) {
		if c -= '0'; c > 63 || shift > 55 {
			return []int64{-1}
		}
		value, shift = value|int64(c&31)<<shift, shift+5
		if c&32 != 0 {
			continue
		}
		value = value << (64 - shift) >> (64 - shift)
		if len(runs) > 2 {
			value += runs[len(runs)-2]
		}
		runs, value, shift = append(runs, value), 0, 0
	}
	if shift > 0 {
		return []int64{-1}
	}
	return runs
}

// namedBox is a box whose numbers have names.
type namedBox struct {
	X, Y, Left, Top, W, H, Width, Height scalar
}

func (b *namedBox) numbers() ([]float64, error) {
	return numbers(cmp.Or(b.X, b.Left), cmp.Or(b.Y, b.Top), cmp.Or(b.Width, b.W), cmp.Or(b.Height, b.H))
}

// cvatAttributes are those that CVAT gives to a shape in its JSON exports.
type cvatAttributes struct {
	Rotation, Occluded, Difficult, Ignore scalar
}

// parseAttributes passes over attributes of any other form, which other tools write.
func parseAttributes(text []byte) (a cvatAttributes) {
	if len(text) == 0 || json.Unmarshal(text, &a) != nil {
		return cvatAttributes{}
	}
	return a
}

// turn returns the hull of a box that is turned about its centre.
func (a cvatAttributes) turn(b imaging.Box) imaging.Box {
	if a.Rotation == "" {
		return b
	}
	degrees, _ := textfile.Number(string(a.Rotation)) // a word is the user's own attribute, and no angle
	x, y := b.Centre()
	return turned(b, x, y, math.Mod(degrees, 360))
}

func (a cvatAttributes) ignored() bool { return isSet(string(a.Difficult)) || isSet(string(a.Ignore)) }

// noteCorners says so if the boxes of a sheet make sense only as pairs of corners.
func (s *Sheet) noteCorners(file string) {
	boxes, outside, byArea := 0, 0, 0
	for i := range s.Records {
		r := &s.Records[i]
		width, height := float64(r.Width)+1, float64(r.Height)+1
		for _, l := range r.Labels {
			b := l.Box
			if b.W <= b.X || b.H <= b.Y || r.Width > 0 && (b.W > width || b.H > height) {
				return
			}
			if boxes++; r.Width > 0 && (b.X+b.W > width || b.Y+b.H > height) {
				outside++
			}
			if area := (b.W - b.X) * (b.H - b.Y); area < 0.9*b.Area() && math.Abs(l.Area-area) < 0.01*area {
				byArea++
			}
		}
	}
	if outside > 1 && 10*outside >= boxes || byArea > 1 && 2*byArea > boxes {
		s.note(file, 0, "read as a corner and a size; correct the file", `every "bbox" looks like two corners (x1, y1, x2, y2), not [x, y, width, height]`)
	}
}
