package dpm

import "github.com/hierdet/hdet/imaging"

// suppressor keeps a box unless a box that it kept before covers more than half of it.
// Such a box holds the other's centre, so only one square of a grid is searched.
type suppressor struct {
	cols int
	// heads holds the first entry of each square, counting from 1.
	heads   []int32
	entries []entry
}

type entry struct {
	box  imaging.Box
	next int32
}

const squareSide = 128

func (s *suppressor) reset(picture imaging.Box) {
	s.cols = int(picture.W/squareSide) + 1
	s.heads, s.entries = resize(s.heads, s.cols*(int(picture.H/squareSide)+1)), s.entries[:0]
	clear(s.heads)
}

// admit reports whether a box within the picture is kept.
func (s *suppressor) admit(b imaging.Box) bool {
	x, y := b.Centre()
	for i := s.heads[int(y/squareSide)*s.cols+int(x/squareSide)]; i > 0; i = s.entries[i-1].next {
		// The slack keeps a box that is half covered, as on a grid many are, whatever the rounding.
		if s.entries[i-1].box.Intersect(b).Area() > (0.5+1e-9)*b.Area() {
			return false
		}
	}
	for row := int(b.Y / squareSide); row <= int((b.Y+b.H)/squareSide); row++ {
		for col := int(b.X / squareSide); col <= int((b.X+b.W)/squareSide); col++ {
			head := &s.heads[row*s.cols+col]
			s.entries = append(s.entries, entry{b, *head})
			*head = int32(len(s.entries))
		}
	}
	return true
}
