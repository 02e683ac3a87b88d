package imaging

import (
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestEveryColourModelAgreesWithDrawingOverWhite(t *testing.T) {
	rng, full, part := rand.New(rand.NewPCG(2, 1)), image.Rect(0, 0, 13, 9), image.Rect(3, 1, 12, 8)
	noise := func(planes ...[]uint8) {
		for _, plane := range planes {
			for i := range plane {
				plane[i] = uint8(rng.Uint32())
			}
		}
	}
	translucent := image.NewNRGBA(full)
	noise(translucent.Pix)
	opaque := image.NewRGBA(full)
	draw.Draw(opaque, full, image.Black, image.Point{}, draw.Src)
	draw.Draw(opaque, full, translucent, image.Point{}, draw.Over)
	var pictures []image.Image
	for _, from := range []image.Image{translucent, opaque} {
		for _, m := range []draw.Image{
			image.NewGray(full), image.NewGray16(full), image.NewRGBA(full), image.NewNRGBA(full), image.NewRGBA64(full), image.NewNRGBA64(full),
			image.NewCMYK(full), image.NewPaletted(full, append(slices.Clone(palette.WebSafe), color.Transparent)),
		} {
			draw.Draw(m, full, from, image.Point{}, draw.Src)
			pictures = append(pictures, m)
		}
	}
	for ratio := image.YCbCrSubsampleRatio444; ratio <= image.YCbCrSubsampleRatio410; ratio++ {
		m := image.NewNYCbCrA(full, ratio)
		noise(m.Y, m.Cb, m.Cr, m.A)
		pictures = append(pictures, m, &m.YCbCr)
	}
	for _, whole := range pictures {
		src := whole.(interface {
			SubImage(image.Rectangle) image.Image
		}).SubImage(part)
		want := image.NewRGBA(image.Rectangle{Max: part.Size()})
		draw.Draw(want, want.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(want, want.Rect, src, part.Min, draw.Over)
		got := FromImage(src)
		if gap := largestGap(got.toRGBA().Pix, want.Pix); gap > 1 || got.Width != 9 || got.Height != 7 {
			t.Errorf("%T: %d x %d, off by %d", src, got.Width, got.Height, gap)
		}
		if again := FromImage(got.ToImage()); !reflect.DeepEqual(again, got) {
			t.Errorf("%T changed on the way through ToImage", src)
		}
	}
}

func TestDeepSamplesAreScaledByTheBitsInUse(t *testing.T) {
	for brightest, want := range map[uint16][]uint8{200: {100, 200}, 4095: {127, 255}, 2048: {64, 128}, 65535: {127, 255}} {
		m := image.NewGray16(image.Rect(0, 0, 2, 1))
		m.SetGray16(0, 0, color.Gray16{Y: brightest / 2})
		m.SetGray16(1, 0, color.Gray16{Y: brightest})
		if got := FromImage(m).Pix; !slices.Equal(got, want) {
			t.Errorf("up to %d: got %v, want %v", brightest, got, want)
		}
	}
}

func TestAGreyPaletteGivesOneChannel(t *testing.T) {
	m := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{color.Gray{Y: 9}, color.Transparent})
	m.Pix[1] = 1
	if got := FromImage(m).Pix; !slices.Equal(got, []uint8{9, 255}) {
		t.Errorf("got %v", got)
	}
}
