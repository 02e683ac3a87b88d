package mocap

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"io"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// fromAside is the camera's angle from straight in front of the body.
const fromAside = 60 * degree

// Strip draws some evenly spaced poses side by side, each seen from the same side of the body and half
// as wide as the height in pixels. It draws at least one pose, at least 16 pixels high.
func (c *Clip) Strip(poses, height int) *imaging.Image {
	poses, height = max(poses, 1), max(height, 16)
	s, strip := newStage(c, height/2, height), image.NewRGBA(image.Rect(0, 0, poses*(height/2), height))
	for i := range poses {
		time := (float64(i) + 0.5) / float64(poses) * c.Seconds()
		panel := s.draw(time, heading(s.poseAt(time)[0].turn)-fromAside)
		draw.Draw(strip, panel.Rect.Add(image.Pt(i*(height/2), 0)), panel, image.Point{}, draw.Src)
	}
	return imaging.FromImage(strip)
}

// WriteGIF writes a square animation, of 16 pixels or more, that plays in real time at 25 frames a second.
// It holds one frame at a time, and calls w.Write once for each.
func (c *Clip) WriteGIF(ctx context.Context, w io.Writer, side int) error {
	const fps = 25
	s, palette := newStage(c, max(side, 16), max(side, 16)), stagePalette()
	direction, indexOf := heading(s.poseAt(0)[0].turn)-fromAside, map[color.RGBA]uint8{}
	frames, indexed := c.framesAt(fps), image.NewPaletted(s.canvas.Rect, palette)
	var encoded bytes.Buffer
	for frame := range frames {
		if err := ctx.Err(); err != nil {
			return err
		}
		picture := s.draw(float64(frame)/fps, direction)
		last, index := color.RGBA{}, uint8(0)
		for i := range indexed.Pix {
			if pixel := (color.RGBA{picture.Pix[4*i], picture.Pix[4*i+1], picture.Pix[4*i+2], 255}); pixel != last {
				var known bool
				if index, known = indexOf[pixel]; !known {
					index = uint8(palette.Index(pixel))
					indexOf[pixel] = index
				}
				last = pixel
			}
			indexed.Pix[i] = index
		}
		encoded.Reset()
		if err := gif.EncodeAll(&encoded, &gif.GIF{Image: []*image.Paletted{indexed}, Delay: []int{100 / fps}}); err != nil {
			return err
		}
		if _, err := w.Write(asFrame(encoded.Bytes(), frame == 0, frame == frames-1)); err != nil {
			return err
		}
	}
	return nil
}

// asFrame turns a GIF of one picture and no global colour table into that picture's part of a looping
// animation. Package gif itself takes an animation only as a whole.
func asFrame(file []byte, first, last bool) []byte {
	const headerLen, loopForEver = 13, "\x21\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
	if !last {
		file = file[:len(file)-1] // the trailer
	}
	if !first {
		return file[headerLen:]
	}
	return slices.Concat(file[:headerLen], []byte(loopForEver), file[headerLen:])
}

// stagePalette holds the greys, and each limb's colour fading into the sky.
func stagePalette() color.Palette {
	const shades = 9
	palette := color.Palette{color.Gray{sky}, color.Gray{ground}, color.Gray{(ground + gridLines) / 2}, color.Gray{gridLines}, color.Gray{shadow}}
	for _, c := range limbColours() {
		for i := range shades {
			fade := func(v uint8) uint8 { return v + uint8(math.Round(float64(sky-v)*float64(i)/shades)) }
			palette = append(palette, color.RGBA{fade(c.R), fade(c.G), fade(c.B), 255})
		}
	}
	return palette
}
