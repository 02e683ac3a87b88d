package wire

import (
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
)

// Set is a [photos.Set].
type Set struct {
	Classes    []Class    `json:"classes"`
	Photos     []Photo    `json:"photos"`
	Shrink     int        `json:"shrink"`
	Colour     bool       `json:"colour"`
	Instances  []Instance `json:"instances"`
	Unreadable []string   `json:"unreadable"`
}

// Class is a [photos.Class].
type Class struct {
	Name     string `json:"name"`
	Boxes    int    `json:"boxes"`
	Training int    `json:"training"`
	Group    int    `json:"group"`
	Mirrored bool   `json:"mirrored"`
	Turned   bool   `json:"turned"`
	Quorum   int    `json:"quorum,omitempty"`
}

// Photo is a [photos.Photo].
type Photo struct {
	Item        int      `json:"item"`
	Name        string   `json:"name"`
	Path        string   `json:"path"`
	Stored      bool     `json:"stored"`
	Guessed     bool     `json:"guessed,omitempty"`
	Turn        int      `json:"turn"`
	Bounds      Box      `json:"bounds"`
	Fingerprint uint64   `json:"fingerprint"`
	Objects     []Object `json:"objects"`
	Ignored     []Box    `json:"ignored"`
	Fold        int      `json:"fold"`
	First       int      `json:"first"`
	End         int      `json:"end"`
	Partly      bool     `json:"partly,omitempty"`
	Checked     []int    `json:"checked,omitempty"`
}

// Object is a [photos.Object].
type Object struct {
	Class int `json:"class"`
	Box   Box `json:"box"`
}

// Instance is a [photos.Instance].
type Instance struct {
	Class int    `json:"class"`
	Photo int    `json:"photo"`
	Box   Box    `json:"box"`
	Views [2]int `json:"views"`
}

// FromSet converts one.
func FromSet(s *photos.Set) Set {
	return Set{
		Shrink: s.Shrink, Colour: s.Colour, Unreadable: s.Unreadable,
		Classes:   Each(s.Classes, func(c photos.Class) Class { return Class(c) }),
		Instances: Each(s.Instances, func(in photos.Instance) Instance { return Instance{in.Class, in.Photo, Box(in.Box), in.Views} }),
		Photos: Each(s.Photos, func(p photos.Photo) Photo {
			return Photo{
				Item: p.Item, Name: p.Name, Path: p.Path, Stored: p.Stored, Guessed: p.Guessed, Turn: p.Turn, Bounds: Box(p.Bounds),
				Fingerprint: p.Fingerprint, Fold: p.Fold, First: p.First, End: p.End, Partly: p.Partly, Checked: p.Checked,
				Objects: Each(p.Objects, func(o photos.Object) Object { return Object{o.Class, Box(o.Box)} }),
				Ignored: Each(p.Ignored, func(b imaging.Box) Box { return Box(b) }),
			}
		}),
	}
}

// Set undoes FromSet.
func (s Set) Set() *photos.Set {
	return &photos.Set{
		Shrink: s.Shrink, Colour: s.Colour, Unreadable: s.Unreadable,
		Classes: Each(s.Classes, func(c Class) photos.Class { return photos.Class(c) }),
		Instances: Each(s.Instances, func(in Instance) photos.Instance {
			return photos.Instance{Class: in.Class, Photo: in.Photo, Box: imaging.Box(in.Box), Views: in.Views}
		}),
		Photos: Each(s.Photos, func(p Photo) photos.Photo {
			return photos.Photo{
				Item: p.Item, Name: p.Name, Path: p.Path, Stored: p.Stored, Guessed: p.Guessed, Turn: p.Turn, Bounds: imaging.Box(p.Bounds),
				Fingerprint: p.Fingerprint, Fold: p.Fold, First: p.First, End: p.End, Partly: p.Partly, Checked: p.Checked,
				Objects: Each(p.Objects, func(o Object) photos.Object { return photos.Object{Class: o.Class, Box: imaging.Box(o.Box)} }),
				Ignored: Each(p.Ignored, func(b Box) imaging.Box { return imaging.Box(b) }),
			}
		}),
	}
}
