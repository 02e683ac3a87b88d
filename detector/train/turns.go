package train

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

// The angles, in degrees clockwise, at which photos may be copied. A box survives
// a quarter turn exactly, and a tilt this small nearly.
var turns = []int{15, -15, 90, 270, 180}

// rotation maps a picture onto its turned copy, about their centres.
type rotation struct {
	from, to imaging.Box
	sin, cos float64
}

func newRotation(from imaging.Box, degrees int) rotation {
	r := rotation{from: from, to: from}
	r.sin, r.cos = math.Sincos(float64(degrees) * math.Pi / 180)
	if r.sideways() {
		r.to.W, r.to.H = from.H, from.W
	}
	return r
}

func (r rotation) sideways() bool { return math.Abs(r.sin) > math.Abs(r.cos) }

func (r rotation) box(b imaging.Box) imaging.Box {
	x, y := b.Centre()
	x, y = x-r.from.W/2, y-r.from.H/2
	if r.sideways() {
		b.W, b.H = b.H, b.W
	}
	return imaging.Centred(r.cos*x-r.sin*y+r.to.W/2, r.sin*x+r.cos*y+r.to.H/2, b.W, b.H)
}

// turnImage returns a turned copy, whose corners repeat the picture's edge.
func turnImage(m *imaging.Image, degrees int) *imaging.Image {
	if degrees == 0 {
		return m
	}
	r := newRotation(m.Bounds(), degrees)
	out := imaging.New(int(r.to.W), int(r.to.H), m.Channels)
	for i := range out.Width * out.Height {
		u, v := float64(i%out.Width)+0.5-r.to.W/2, float64(i/out.Width)+0.5-r.to.H/2
		x := clamp(r.cos*u+r.sin*v+r.from.W/2-0.5, 0, r.from.W-1)
		y := clamp(r.cos*v-r.sin*u+r.from.H/2-0.5, 0, r.from.H-1)
		x0, y0 := int(x), int(y)
		x1, y1, fx, fy := min(x0+1, m.Width-1), min(y0+1, m.Height-1), x-float64(x0), y-float64(y0)
		for c := range m.Channels {
			above, below := m.Pix[(c*m.Height+y0)*m.Width:], m.Pix[(c*m.Height+y1)*m.Width:]
			top := float64(above[x0])*(1-fx) + float64(above[x1])*fx
			bottom := float64(below[x0])*(1-fx) + float64(below[x1])*fx
			out.Pix[c*out.Width*out.Height+i] = uint8(top*(1-fy) + bottom*fy + 0.5)
		}
	}
	return out
}

// turnTrials lists, for each group that could gain from copies, some of its instances.
func (t *trainer) turnTrials() [][]int {
	// Fewer boxes cannot show that they come at all angles; more need no copies.
	const least, most, sampled = 12, 600, 60
	members := make([][]int, len(t.Model.Groups))
	for k, in := range t.Instances {
		if g := t.Classes[in.Class].Group; isTaught(&t.Photos[in.Photo]) {
			members[g] = append(members[g], k)
		}
	}
	for g := range members {
		if n := len(members[g]); n < least || n > most {
			members[g] = nil
		}
		members[g] = atMost(members[g], sampled)
	}
	return members
}

// turnedPortraits holds an instance's portrait upright, and then at each of the turns.
type turnedPortraits struct {
	Instance  int
	Portraits [][]uint8
}

var turning = newPass("turn", func(t *trainer, _ order) func() visitor[[]turnedPortraits] {
	const pixels, reach = 96, 2.4 // of the patch that is turned, and its side in the box's longer sides
	chosen := slices.Concat(t.turnTrials()...)
	return func() visitor[[]turnedPortraits] {
		cropper := roots.NewCropper(portraitCrop(t.Model))
		var resampler imaging.Resampler
		var patch imaging.Image
		var turned imaging.Mipmap
		return seeing(func(_ context.Context, i int, picture *imaging.Mipmap) (all []turnedPortraits, _ error) {
			for k := t.Photos[i].First; k < t.Photos[i].End; k++ {
				if !slices.Contains(chosen, k) {
					continue
				}
				box, one := t.Instances[k].Box, turnedPortraits{Instance: k}
				x, y := box.Centre()
				side := reach * max(box.W, box.H)
				resampler.Sample(&patch, picture, imaging.Centred(x, y, side, side), pixels, pixels)
				box = imaging.Centred(pixels/2, pixels/2, box.W*pixels/side, box.H*pixels/side)
				for _, degrees := range append([]int{0}, turns...) {
					turned.Reset(turnImage(&patch, degrees))
					one.Portraits = append(one.Portraits, cropper.New(&turned, newRotation(patch.Bounds(), degrees).box(box)))
				}
				all = append(all, one)
			}
			return all, nil
		})
	}
})

// chooseTurns returns for each group the angles at which to copy its photos.
func (t *trainer) chooseTurns(ctx context.Context, s studio) ([][]int, error) {
	angles := make([][]int, len(t.Model.Groups))
	if t.Turn != TurnAuto {
		for g := range angles {
			if t.Turn == TurnAlways {
				angles[g] = turns
			}
		}
		return angles, nil
	}
	var list []int
	for _, k := range slices.Concat(t.turnTrials()...) {
		list = append(list, t.Instances[k].Photo)
	}
	slices.Sort(list)
	byPhoto, err := turning.run(ctx, t, order{Photos: slices.Compact(list)}, "trying other angles", 0.2)
	byGroup := make([][]turnedPortraits, len(angles))
	for _, one := range slices.Concat(byPhoto...) {
		g := t.Classes[t.Instances[one.Instance].Class].Group
		byGroup[g] = append(byGroup[g], one)
	}
	for g, some := range byGroup {
		if len(some) > 0 {
			angles[g] = t.helpfulTurns(s, some)
		}
	}
	return angles, err
}

// helpfulTurns keeps an angle if, for enough boxes, the closest match in another photo
// is clearly closer once those photos are turned. Upright objects gain nothing that way,
// and neither do round ones.
func (t *trainer) helpfulTurns(s studio, some []turnedPortraits) []int {
	const clearly, enough = 0.05, 0.2
	closest := make([][]float32, 1+len(turns))
	var upright kernel.Matrix
	for a := range closest {
		portraits := make([][]uint8, len(some))
		for i := range some {
			portraits[i] = some[i].Portraits[a]
		}
		x := s.whiten(portraits)
		for i := range x.Rows {
			normalise(x.Row(i))
		}
		if a == 0 {
			upright = x
		}
		closest[a] = make([]float32, len(some))
		for i, one := range some {
			for k, other := range some {
				if t.Instances[one.Instance].Photo != t.Instances[other.Instance].Photo {
					closest[a][i] = max(closest[a][i], kernel.Dot(upright.Row(i), x.Row(k)))
				}
			}
		}
	}
	var helpful []int
	for a, degrees := range turns {
		gained := 0
		for i := range some {
			if closest[a+1][i] > closest[0][i]+clearly {
				gained++
			}
		}
		if float64(gained) >= enough*float64(len(some)) {
			helpful = append(helpful, degrees)
		}
	}
	return helpful
}

// addTurnedCopies adds turned copies of the taught photos for the groups that gain
// from them, and reports whether there are any. Other groups ignore their objects there.
func (t *trainer) addTurnedCopies(ctx context.Context, s studio) (bool, error) {
	angles, err := t.chooseTurns(ctx, s)
	if err != nil {
		return false, err
	}
	originals := len(t.Photos)
	for _, degrees := range turns {
		for i := range originals {
			if isTaught(&t.Photos[i]) {
				t.addCopy(t.Photos[i], degrees, func(class int) bool { return slices.Contains(angles[t.Classes[class].Group], degrees) })
			}
		}
	}
	for g, group := range t.Model.Groups {
		var names []string
		for _, c := range group.Classes {
			t.Classes[c].Turned, names = len(angles[g]) > 0, append(names, t.Classes[c].Name)
		}
		if len(angles[g]) > 0 {
			t.meter.note(fmt.Sprintf("also learning %s turned by %v degrees", strings.Join(names, ", "), angles[g]))
		}
	}
	return len(t.Photos) > originals, nil
}

func (t *trainer) addCopy(original photo, degrees int, turned func(class int) bool) {
	r := newRotation(original.Bounds, degrees)
	p := photo{Item: original.Item, Path: original.Path, Stored: original.Stored, Turn: degrees, Bounds: r.to, Fold: original.Fold, First: len(t.Instances)}
	for _, region := range original.Ignored {
		p.Ignored = append(p.Ignored, r.box(region))
	}
	for _, o := range original.Objects {
		whole := r.box(o.Box)
		box := whole.Intersect(p.Bounds)
		if !turned(o.Class) || box.Area() < 0.8*whole.Area() {
			p.Ignored = append(p.Ignored, whole)
			continue
		}
		p.Objects = append(p.Objects, object{o.Class, box})
		if slices.ContainsFunc(t.Instances[original.First:original.End], func(in instance) bool { return in.Box == o.Box }) {
			t.Instances = append(t.Instances, instance{Class: o.Class, Photo: len(t.Photos), Box: box})
			t.Classes[o.Class].Taught++
		}
	}
	if p.End = len(t.Instances); len(p.Objects) > 0 {
		t.Photos = append(t.Photos, p)
	}
}
