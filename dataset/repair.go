package dataset

import (
	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/imaging"
)

// smallestSide is that of the boxes that the trainer learns from.
const smallestSide = 3

// measure gives an item its picture's true size, and settles which frame its boxes use.
func measure(it *Item, r *record, frame Frame) (problems []Problem) {
	var header imaging.Header
	if it.err == nil {
		header, it.err = imaging.LoadHeader(it.Path)
	}
	if it.err != nil {
		return []Problem{unreadable(it.Path, it.err, "picture not used")}
	}
	note := func(action, format string, args ...any) {
		problems = append(problems, problem(r.File, r.Line, action, format, args...))
	}
	it.Width, it.Height = header.Width, header.Height
	turned := header.Orientation >= 5
	fitsStored := turned && r.Width == it.Height && r.Height == it.Width && r.Width != r.Height
	if it.Stored = frame == FrameStored || fitsStored && frame != FrameUpright; it.Stored && turned {
		it.Width, it.Height = it.Height, it.Width
	}
	if fitsStored && it.Stored && frame != FrameStored {
		note("EXIF rotation not applied", "the size declared for %s fits it only as stored", it.Name)
	} else if (r.Width != 0 || r.Height != 0) && (r.Width != it.Width || r.Height != it.Height) {
		note("the picture's own size used", "%s is %d x %d, not %d x %d as declared", it.Name, it.Width, it.Height, r.Width, r.Height)
	}
	if it.Unlabelled && !r.broken {
		note("unlabelled picture neither mined nor scored", "%s has no labels", it.Name)
	}
	if header.CutShort {
		problems = append(problems, problem(it.Path, 0, "what it still shows is used", "the JPEG file is cut short"))
	}
	return problems
}

// place gives an item its objects, repaired and in pixels.
func place(it *Item, r *record, classOf map[string]int) (problems []Problem) {
	bounds := imaging.Box{W: float64(it.Width), H: float64(it.Height)}
	if r.Fractions && bounds.Area() == 0 {
		it.Unlabelled = true // its picture has been reported, and fractions of it mean nothing
		return nil
	}
	it.Objects = make([]Object, 0, len(r.Labels))
	for _, l := range r.Labels {
		note := func(action, flaw string, args ...any) {
			problems = append(problems, problem(r.File, l.Line, action, "a box of %q "+flaw, append([]any{l.Class}, args...)...))
		}
		o := Object{Class: classOf[l.Class], Box: l.Box, Ignore: l.Ignore, Crowd: l.Crowd, AnyClass: l.AnyClass, Truncated: l.Truncated, Area: l.Area}
		if r.Fractions {
			o.Box = o.Box.Scale(bounds.W, bounds.H)
		}
		if o.Box.W < 0 || o.Box.H < 0 {
			o.Box = formats.Corners(o.Box.X, o.Box.Y, o.Box.X+o.Box.W, o.Box.Y+o.Box.H)
			note("corners sorted", "in %s has a negative size", it.Name)
		}
		over := max(-o.Box.X, -o.Box.Y, o.Box.X+o.Box.W-bounds.W, o.Box.Y+o.Box.H-bounds.H)
		switch {
		case o.Box.Area() == 0:
			o.Ignore, o.Box = true, o.Box.Intersect(bounds)
			note("box of no size ignored", "in %s has no area", it.Name)
		case o.Box.Intersect(bounds).Area() == 0 && bounds.Area() > 0:
			note("box outside its picture dropped", "lies outside %s", it.Name)
			continue
		case bounds.Area() > 0 && over > 0:
			o.more, o.Box = &objectDetails{unclipped: o.Box}, o.Box.Intersect(bounds)
			// Tools disagree by a pixel on where a picture ends.
			if over > 1 {
				o.Truncated = true
				note("box clipped and marked truncated", "reaches %.0f pixels past the edge of %s", over, it.Name)
			}
		}
		if !o.Ignore && min(o.Box.W, o.Box.H) < smallestSide {
			note("too small to train on: scored, but neither learned nor mined", "in %s is only %.3g x %.3g pixels", it.Name, o.Box.W, o.Box.H)
		}
		it.Objects = append(it.Objects, o)
	}
	return problems
}

// repeatedBoxes lists the labels that say what an earlier one does.
func repeatedBoxes(it *Item, r *record) (problems []Problem) {
	type key struct {
		class string
		box   imaging.Box
	}
	lines := map[key]int{}
	for _, l := range r.Labels {
		if first, seen := lines[key{l.Class, l.Box}]; seen && !l.Ignore {
			problems = append(problems, problem(r.File, l.Line, "repeated box kept, though only one can be found", "a box of %q in %s repeats that of line %d", l.Class, it.Name, first))
		} else if !l.Ignore {
			lines[key{l.Class, l.Box}] = l.Line
		}
	}
	return problems
}

// auditScores says so if the labels seem to be a detector's, which nobody has corrected.
func (b *builder) auditScores() {
	boxes := 0
	for i := range b.records {
		boxes += len(b.records[i].Labels)
	}
	if boxes > 0 && b.scored >= boxes {
		b.set.Problems = append(b.set.Problems, problem(b.set.Path, 0, "taken for true labels", "every box has a score, as a detector's uncorrected output does"))
	}
}
