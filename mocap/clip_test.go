package mocap

import (
	"bytes"
	"image/gif"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"weak"

	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/internal/items/toywalk"
)

func TestResamplingTakesTheShortWayRound(t *testing.T) {
	c := fromBVH("HIERARCHY ROOT r { OFFSET 0 0 0 CHANNELS 2 Xposition Zrotation End Site { OFFSET 1 0 0 } } MOTION Frames: 2 Frame Time: 1\n0 170\n4 -170")
	fast := must(c.Resample(4))
	expectTip(t, fast, 2, r3.Vec{X: 1})
	if last := fast.row(fast.Frames() - 1); fast.Frames() != 5 || math.Abs(float64(last[3])-190) > 1e-3 {
		t.Errorf("%d frames, the last %v; its angle should go on to 190", fast.Frames(), last)
	}
	expectTip(t, must(fast.Cut(0.5, 9)).Scale(3), 0, r3.Vec{X: 3})
	if _, err := c.Cut(5, 6); err == nil {
		t.Error("cut beyond the end")
	}
}

// moved returns a clip that is turned as a whole, and then shifted along X.
func moved(c *Clip, turn rotation, shift float64) *Clip {
	return c.reposed(c.frames, c.FPS, func(frame int) pose {
		p := c.pose(frame).turned(turn)
		p[0].at.X += shift
		return p
	})
}

func TestCodingIsInvertibleAndIgnoresPlaceAndUnit(t *testing.T) {
	walk := must(fromBVH(toywalk.BVH(1, 3)).Resample(WindowFPS))
	var coder Coder
	must(0, coder.UnmarshalBinary(must(must(NewCoder(walk, fromBVH(toywalk.BVH(2, 3)))).MarshalBinary())))
	frames, elsewhere := must(coder.Encode(walk)), moved(walk, about(1, 3), 70).Scale(2.5)
	if !slices.EqualFunc(frames, must(coder.Encode(elsewhere)), func(a, b float32) bool { return math.Abs(float64(a-b)) < 0.05 }) {
		t.Error("the numbers depend on the place, the heading or the unit")
	}
	if coder.Len() >= 12 {
		t.Errorf("%d numbers in a frame, of which some must be constant", coder.Len())
	}
	if worst := gap(must(coder.Decode(frames, elsewhere)), elsewhere, 0); !(worst < 0.02) {
		t.Errorf("decoded joints are off by %v", worst)
	}
}

func TestZMayBeUp(t *testing.T) {
	lying := fromBVH(strings.NewReplacer("0 -9 0", "0 0 -9", "0 7 0", "0 0 7").Replace(toywalk.BVH(0, 1)))
	if up := rotate(lying.figure().up, r3.Vec{Z: 1}); up.Y < 0.999 || fromBVH(toywalk.BVH(0, 1)).figure().up != identity() {
		t.Errorf("Z turns into %v", up)
	}
	if worst := gap(must(must(NewCoder(lying)).Decode(must(must(NewCoder(lying)).Encode(lying)), lying)), must(lying.Resample(WindowFPS)), 0); !(worst < 0.02) {
		t.Errorf("decoded joints are off by %v", worst)
	}
}

func TestMixedSkeletonsNameTheJoints(t *testing.T) {
	_, err := NewCoder(fromBVH(toywalk.BVH(0, 1)), fromBVH(strings.Replace(toywalk.BVH(0, 1), "back", "tail", 1)))
	if err == nil || !strings.HasSuffix(err.Error(), "it lacks back; it also has tail") {
		t.Error(err)
	}
}

func TestTheCameraFollowsTheBodyOverTheGround(t *testing.T) {
	walk := fromBVH(toywalk.BVH(0, 2))
	strip := walk.Strip(5, 200)
	for panel := range 5 {
		column := func(y int) []uint8 { return strip.Plane(0)[y*strip.Width+100*panel:][:100] }
		if chest := column(70); slices.Min(chest[40:60]) > 100 || chest[0] != sky || slices.Max(column(195)) != ground {
			t.Errorf("panel %d has no body in its middle, or no ground", panel)
		}
	}
	var data bytes.Buffer
	must(0, walk.WriteGIF(t.Context(), &data, 48))
	if movie := must(gif.DecodeAll(&data)); len(movie.Image) != 50 || movie.Delay[0] != 4 || bytes.Equal(movie.Image[0].Pix, movie.Image[5].Pix) {
		t.Errorf("%d frames of %d hundredths, or they stand still", len(movie.Image), movie.Delay[0])
	}
}

// pieces keeps each write apart.
type pieces [][]byte

func (p *pieces) Write(b []byte) (int, error) {
	*p = append(*p, slices.Clone(b))
	return len(b), nil
}

func TestAGIFIsWrittenFrameByFrameAndLoops(t *testing.T) {
	var written pieces
	must(0, fromBVH(toywalk.BVH(0, 2)).WriteGIF(t.Context(), &written, 48))
	if len(written) != 50 {
		t.Errorf("50 frames came in %d writes", len(written))
	}
	data := bytes.Join(written, nil)
	movie := must(gif.DecodeAll(bytes.NewReader(data)))
	var whole bytes.Buffer
	if must(0, gif.EncodeAll(&whole, &gif.GIF{Image: movie.Image, Delay: movie.Delay})); !bytes.Equal(data, whole.Bytes()) {
		t.Error("the file differs from that of all frames at once")
	}
}

func TestAClipDoesNotKeepItsText(t *testing.T) {
	text := []byte(toywalk.BVH(0, 2))
	c, held := must(parseBVH("walk.bvh", text, Options{})), weak.Make(&text[0])
	if runtime.GC(); held.Value() != nil {
		t.Error("the text is still in memory")
	}
	runtime.KeepAlive(c)
}
