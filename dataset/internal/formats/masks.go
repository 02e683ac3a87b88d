package formats

import (
	"image"
	"image/png"
	"maps"
	"os"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// maxInstances is the most objects in a mask. A picture with more values is a photo.
const maxInstances = 4096

// ReadMask returns the hull of each value in a PNG file of instances, in the order of the values.
// Background is 0, black or transparent; in a palette, 255 is PASCAL VOC's unlabelled border.
func ReadMask(file string) (boxes []imaging.Box, size image.Point, err error) {
	if _, err := imaging.LoadHeader(file); err != nil { // which applies the limit on pixels
		return nil, size, err
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, size, err
	}
	defer f.Close()
	m, err := png.Decode(f)
	if err != nil {
		return nil, size, Flaw(file, 0, "damaged mask: %w", err)
	}
	size = m.Bounds().Size()
	value, hulls, changes := maskValues(m), map[uint64]image.Rectangle{}, 0
	for y := range size.Y {
		for x := 0; x < size.X; changes++ {
			start, v := x, value(x, y)
			for x++; x < size.X && value(x, y) == v; {
				x++
			}
			if v != 0 {
				hulls[v] = hulls[v].Union(image.Rect(start, y, x, y+1))
			}
		}
		if len(hulls) > maxInstances || changes > size.Y+size.X*size.Y/4 {
			return nil, size, Flaw(file, 0, "its pixels vary as a photo's do, so it is no mask")
		}
	}
	for _, v := range slices.Sorted(maps.Keys(hulls)) {
		r := hulls[v]
		boxes = append(boxes, Corners(float64(r.Min.X), float64(r.Min.Y), float64(r.Max.X), float64(r.Max.Y)))
	}
	return boxes, size, nil
}

func maskValues(m image.Image) func(x, y int) uint64 {
	switch m := m.(type) {
	case *image.Paletted:
		return func(x, y int) uint64 { return uint64(m.ColorIndexAt(x, y)) % 255 }
	case *image.Gray:
		return func(x, y int) uint64 { return uint64(m.GrayAt(x, y).Y) }
	}
	direct := m.(image.RGBA64Image) // as all that package png returns are
	return func(x, y int) uint64 {
		c := direct.RGBA64At(x, y)
		return uint64(c.R)<<32 | uint64(c.G)<<16 | uint64(c.B)
	}
}
