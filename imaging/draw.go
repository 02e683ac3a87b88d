package imaging

import (
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/hierdet/hdet/internal/boxgrid"
)

// Mark is a box to draw, with its caption.
type Mark struct {
	Box Box
	// Text may be empty. Latin, Greek and Cyrillic letters can be drawn.
	Text   string
	Colour color.RGBA
	// Thin asks for a finer line.
	Thin bool
}

// Colour returns the i-th of a sequence of bright colours in which neighbours differ clearly.
func Colour(i int) color.RGBA {
	const goldenAngle = 0.381966 // of a turn
	channel := func(phase float64) uint8 {
		return uint8(255 * min(max(0.6+0.6*math.Cos(2*math.Pi*(float64(i)*goldenAngle+phase)), 0), 1))
	}
	return color.RGBA{R: channel(0), G: channel(1.0 / 3), B: channel(2.0 / 3), A: 255}
}

// Draw returns a three-channel copy of m with the marks on it. Lines and letters
// grow with the picture. Captions stay inside it and out of each other's way where
// they can; earlier marks get the better places and are drawn on top.
func (m *Image) Draw(marks []Mark) (*Image, error) {
	size := max(11, math.Sqrt(float64(m.Width)*float64(m.Height))/60)
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return nil, fmt.Errorf("the built-in font: %w", err)
	}
	face, err := opentype.NewFace(typeface, &opentype.FaceOptions{Size: size, DPI: 72, Hinting: font.HintingFull})
	if err != nil {
		return nil, fmt.Errorf("the built-in font: %w", err)
	}
	defer face.Close()

	canvas := m.toRGBA()
	fill := func(r image.Rectangle, c color.RGBA) {
		draw.Draw(canvas, r, image.NewUniform(c), image.Point{}, draw.Src)
	}
	line := int(size/8 + 0.75)
	frames, captions := make([]image.Rectangle, len(marks)), make([]image.Rectangle, len(marks))
	var placed boxgrid.Grid
	var taken []image.Rectangle
	placed.Reset(len(marks))
	for i, mark := range marks {
		b := mark.Box.Intersect(m.Bounds())
		if !(b.Area() > 0) {
			continue
		}
		// The line lies outside the box, so that it hides nothing of a small object.
		frames[i] = image.Rect(int(b.X+0.5), int(b.Y+0.5), int(b.X+b.W+0.5), int(b.Y+b.H+0.5)).Inset(-line).Intersect(canvas.Rect)
		if mark.Text != "" {
			extent := image.Pt(font.MeasureString(face, mark.Text).Ceil()+2*line, face.Metrics().Height.Ceil()+1)
			captions[i] = placeCaption(extent, frames[i], canvas.Rect, taken, &placed)
			taken = append(taken, captions[i])
			placed.Add(0, gridBox(captions[i]))
		}
	}
	for i, r := range slices.Backward(frames) {
		if line := line; !r.Empty() {
			if marks[i].Thin {
				line = max(line/3, 1)
			}
			fill(image.Rect(r.Min.X, r.Min.Y, r.Max.X, r.Min.Y+line), marks[i].Colour)
			fill(image.Rect(r.Min.X, r.Max.Y-line, r.Max.X, r.Max.Y), marks[i].Colour)
			fill(image.Rect(r.Min.X, r.Min.Y, r.Min.X+line, r.Max.Y), marks[i].Colour)
			fill(image.Rect(r.Max.X-line, r.Min.Y, r.Max.X, r.Max.Y), marks[i].Colour)
		}
	}
	for i, r := range slices.Backward(captions) {
		if r.Empty() {
			continue
		}
		fill(r, marks[i].Colour)
		pen := font.Drawer{Dst: canvas, Src: image.Black, Face: face, Dot: fixed.P(r.Min.X+line, r.Min.Y+face.Metrics().Ascent.Ceil())}
		if color.GrayModel.Convert(marks[i].Colour).(color.Gray).Y < 128 {
			pen.Src = image.White
		}
		pen.DrawString(marks[i].Text)
	}
	return FromImage(canvas), nil
}

func gridBox(r image.Rectangle) boxgrid.Box {
	return boxgrid.Box{X: float64(r.Min.X), Y: float64(r.Min.Y), W: float64(r.Dx()), H: float64(r.Dy())}
}

// placeCaption returns the place above or below frame that covers least of the
// other captions, which the grid also holds, and of the frame itself.
func placeCaption(extent image.Point, frame, canvas image.Rectangle, others []image.Rectangle, grid *boxgrid.Grid) image.Rectangle {
	covered := func(a, b image.Rectangle) int {
		both := a.Intersect(b)
		return both.Dx() * both.Dy()
	}
	var best image.Rectangle
	least := math.MaxInt
	for _, y := range []int{frame.Min.Y - extent.Y, frame.Max.Y, frame.Min.Y - 2*extent.Y, frame.Max.Y + extent.Y} {
		for _, x := range []int{frame.Min.X, frame.Max.X - extent.X} {
			at := image.Pt(max(min(x, canvas.Max.X-extent.X), 0), max(min(y, canvas.Max.Y-extent.Y), 0))
			r := image.Rectangle{Min: at, Max: at.Add(extent)}
			cost := covered(r, frame)
			for _, k := range grid.Near(0, gridBox(r), 0) {
				cost += 4 * covered(r, others[k])
			}
			if cost == 0 {
				return r
			}
			if cost < least {
				best, least = r, cost
			}
		}
	}
	return best
}
