// Package detectjson is the JSON in which the commands and the service give detections, and the
// text in which they take a box.
package detectjson

import (
	"math"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
)

// Picture is what was found in one.
type Picture struct {
	Image      string      `json:"image"`
	Width      int         `json:"width"`
	Height     int         `json:"height"`
	Detections []Detection `json:"detections"`
	Doubt      *float64    `json:"doubt,omitempty"`
	Error      string      `json:"error,omitempty"`
}

// Detection is an object in a [Picture].
type Detection struct {
	Class  string       `json:"class"`
	Score  float64      `json:"score"`
	Box    [4]float64   `json:"box"`
	Parts  [][4]float64 `json:"parts,omitempty"`
	Number int          `json:"class_id"`
}

// Box returns [x, y, w, h] to a hundredth of a pixel. It rounds the edges, so
// that a box within a picture stays within it.
func Box(b imaging.Box) [4]float64 {
	x0, y0, x1, y1 := math.Round(100*b.X), math.Round(100*b.Y), math.Round(100*(b.X+b.W)), math.Round(100*(b.Y+b.H))
	return [4]float64{x0 / 100, y0 / 100, (x1 - x0) / 100, (y1 - y0) / 100}
}

// Detections converts a list, given each class's number.
func Detections(found []detector.Detection, numbers map[string]int) []Detection {
	list := make([]Detection, len(found))
	for i, d := range found {
		list[i] = Detection{Class: d.Class, Score: d.Score, Box: Box(d.Box), Number: numbers[d.Class]}
		for _, part := range d.Parts {
			list[i].Parts = append(list[i].Parts, Box(part))
		}
	}
	return list
}
