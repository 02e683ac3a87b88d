package dataset

import (
	"fmt"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/reduced"
)

// Dataset is a list of pictures and the objects in them.
type Dataset struct {
	// Name is the set's folder or file, without the folders above it.
	Name string
	// Format is "coco", "voc", "yolo", "imglab", "labelme-xml", "labelme-json", "cvat",
	// "label-studio", "open-images", "csv", "sun09", "kitti", "mot", "visdrone", "wider-face",
	// "createml", "via", "datumaro", "huggingface" or "masks"; or "mixed", after [Join].
	Format string
	// Path is the folder or annotation file that was opened.
	Path string
	// Split is the split that was read, or "" for the whole set.
	Split string
	// Splits names the splits that the set has of its own.
	Splits []string
	// Classes holds each name once: in the order that the files declare, and
	// otherwise sorted. A class may have no boxes. Two sets, or two splits, are
	// joined by these names and never by their positions.
	Classes []string
	// ClassIDs holds the id of each class.
	ClassIDs []ID
	Items    []Item
	// Problems lists what was wrong in the files, and what was done about it.
	Problems []Problem
	// NoPictures says that none was found, which [Options.PicturesOptional] allowed.
	NoPictures bool

	renames   map[string]string
	formerIDs map[string]string // the name before renaming, by id

	declared      bool              // its files list its classes
	frequencies   map[string]string // by class
	numbers       map[string]int    // of the classes, in YOLO's files
	formerNumbers map[string]int    // the same, before renaming
}

// Item is one picture.
type Item struct {
	// Path is the picture's file.
	Path string
	// Name identifies the picture within the set, and is the same on every machine.
	Name string
	ID   ID
	// Width and Height are those of the picture that [Item.Load] returns. If that
	// fails they are what the annotation declares, which may be zero.
	Width, Height int
	Objects       []Object
	// Unlabelled marks a picture with no label file. It is not known to be
	// background, so it must be neither mined for negatives nor scored.
	Unlabelled bool
	// Stored says that the boxes refer to the picture as stored, not as EXIF turns it.
	Stored bool

	err error // why the picture could not be found or read

	partly  bool  // its boxes are complete only for some classes
	checked []int // those, in order
}

// Object is one labelled box.
type Object struct {
	// Class indexes [Dataset.Classes].
	Class int
	// Box lies within the picture. It has an area unless Ignore is set.
	Box imaging.Box
	// Ignore marks a box that is neither a hit, a miss nor background: one marked
	// difficult, iscrowd or ignore, or one of no size.
	Ignore bool
	// Crowd marks an ignored box that covers many objects of its class.
	Crowd bool
	// AnyClass marks a crowd that may hold objects of any class, such as KITTI's DontCare.
	AnyClass bool
	// Truncated marks an object that is cut by the picture's edge or partly hidden.
	Truncated bool
	// Area is what a COCO file gives as the area of the object's outline, or 0.
	Area float64

	more *objectDetails
}

// objectDetails is what few objects have.
type objectDetails struct {
	unclipped imaging.Box
	score     *float64
}

// Unclipped returns the box as it was labelled, which may reach past the picture's edge.
func (o Object) Unclipped() imaging.Box {
	if o.more == nil {
		return o.Box
	}
	return o.more.unclipped
}

// Problem is a flaw in a set's files that did not stop it from being read.
type Problem struct {
	File string `json:"file"`
	// Line counts from 1, and is 0 where no line is to blame.
	Line    int    `json:"line"`
	Message string `json:"message"`
	// Action is what was done about it. Problems of one kind have the same Action.
	Action string `json:"action"`
	// Unreadable marks a label file or a picture that could not be used at all.
	Unreadable bool `json:"unreadable,omitempty"`
}

func problem(file string, line int, action, format string, args ...any) Problem {
	return Problem{File: file, Line: line, Message: fmt.Sprintf(format, args...), Action: action}
}

// String returns the problem as one line.
func (p Problem) String() string {
	return fmt.Sprintf("%s: %s (%s)", position(p.File, p.Line), p.Message, p.Action)
}

func position(file string, line int) string {
	if line == 0 {
		return file
	}
	return fmt.Sprintf("%s:%d", file, line)
}

// Load decodes the picture, in the frame that its boxes use.
func (it *Item) Load() (*imaging.Image, error) {
	switch {
	case it.err != nil:
		return nil, it.err
	case it.Stored:
		return imaging.LoadStored(it.Path)
	}
	return imaging.Load(it.Path)
}

// LoadReduced is for hdet's own packages. It returns a large photo at no fewer than so many pixels, and the whole one's
// bounds, or nil if only [Item.Load] will do.
func (it *Item) LoadReduced(_ inside.Pass, pixels float64) (_ *imaging.Image, whole imaging.Box) {
	if it.err != nil || it.Stored {
		return nil, whole
	}
	return reduced.Quickly(it.Path, pixels)
}

// Counts returns the number of boxes of each class, not counting ignored ones.
func (d *Dataset) Counts() []int {
	counts := make([]int, len(d.Classes))
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			if !o.Ignore {
				counts[o.Class]++
			}
		}
	}
	return counts
}
