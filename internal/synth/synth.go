// Package synth renders the synthetic scenes of the demo.
//
// There are four families of signs. A family shares an outline and colours; its
// five classes differ only in the motif inside, and motifs recur across families.
// Signs vary in size, tilt, slant and fading, some are partly covered, and they lie
// among clutter that includes bare motifs and outlines of no family. Training boxes
// are long-tailed and test boxes are not. A scene depends only on its [Plan].
package synth

import (
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
)

// The size of a scene, in pixels.
const (
	Width  = 320
	Height = 240
)

const (
	trainScenes, testScenes = 120, 100
	testBoxes               = 14 // of each class
	smallest, largest       = 28, 70
)

// trainBoxes returns the number of training boxes of each class, by family.
func trainBoxes() [][]int {
	return [][]int{{48, 22, 12, 2, 1}, {40, 18, 3, 2, 1}, {36, 20, 3, 1, 1}, {32, 16, 3, 2, 1}}
}

// A Plan says which signs a scene holds.
type Plan struct {
	// Test is set for a test scene.
	Test bool

	signs []sign
	seed  [2]uint64
}

type sign struct{ family, motif int }

// Object is a sign in a rendered scene.
type Object struct {
	Class string
	Box   imaging.Box
}

// Plans returns the training scenes, then the test scenes.
func Plans(seed uint64) []Plan {
	var train, test []sign
	for f, counts := range trainBoxes() {
		for k, n := range counts {
			s := sign{f, (2*f + k) % len(motifs())}
			for range n {
				train = append(train, s)
			}
			for range testBoxes {
				test = append(test, s)
			}
		}
	}
	plans := make([]Plan, trainScenes+testScenes)
	for i := range plans {
		plans[i] = Plan{Test: i >= trainScenes, seed: [2]uint64{seed, uint64(i) + 1}}
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	deal := func(signs []sign, plans []Plan) {
		for i, k := range rng.Perm(len(signs)) {
			p := &plans[i%len(plans)]
			p.signs = append(p.signs, signs[k])
		}
	}
	deal(train, plans[:trainScenes])
	deal(test, plans[trainScenes:])
	return plans
}

// Render paints the scene.
func (p Plan) Render() (*imaging.Image, []Object) {
	rng := rand.New(rand.NewPCG(p.seed[0], p.seed[1]))
	c := new(canvas)
	c.backdrop(rng)
	c.clutter(rng)
	var objects []Object
	for _, s := range p.signs {
		f, m := families()[s.family], motifs()[s.motif]
		objects = append(objects, Object{f.name + "-" + m.name, c.sign(rng, f, m, freePose(rng, objects))})
	}
	return c.photograph(rng), objects
}

// freePose places a sign clear of the others. Three signs leave most of a scene
// free, so it soon succeeds.
func freePose(rng *rand.Rand, others []Object) pose {
	for {
		half := smallest / 2 * math.Pow(float64(largest)/smallest, rng.Float64())
		p := pose{
			x: between(rng, 1.2*half, Width-1.2*half), y: between(rng, 1.2*half, Height-1.2*half),
			scaleX: half * between(rng, 0.85, 1.05), scaleY: half, angle: between(rng, -0.17, 0.17),
		}
		free := true
		for _, o := range others {
			free = free && imaging.Centred(p.x, p.y, 2.8*half, 2.8*half).Intersect(o.Box).Area() == 0
		}
		if free {
			return p
		}
	}
}

func dull(rng *rand.Rand) colour {
	grey := between(rng, 0.1, 0.9)
	return colour{grey, grey, grey}.mix(colour{rng.Float64(), rng.Float64(), rng.Float64()}, 0.35)
}

func (c *canvas) backdrop(rng *rand.Rand) {
	top, bottom := dull(rng), dull(rng)
	for i := range c.pix {
		c.pix[i] = top.mix(bottom, float64(i/Width)/Height)
	}
}

// clutter paints walls, fences, blobs and sticks, then things that resemble signs.
func (c *canvas) clutter(rng *rand.Rand) {
	anywhere := func(scaleX, scaleY, turn float64) pose {
		return pose{between(rng, 0, Width), between(rng, 0, Height), scaleX, scaleY, between(rng, -turn, turn)}
	}
	for range 6 {
		light, dark, stripes := dull(rng), dull(rng), float64(rng.IntN(2))*between(rng, 10, 35)
		c.paint(square(), anywhere(between(rng, 20, 60), between(rng, 20, 60), 0.3), 1, func(u, _ float64) colour {
			return light.mix(dark, 0.5+0.4*math.Sin(stripes*u))
		})
	}
	for range 25 {
		blob := []shape{disc(1), square(), polygon(0, -1, 1, 0.8, -1, 0.8)}[rng.IntN(3)]
		c.paint(blob, anywhere(between(rng, 4, 22), between(rng, 4, 22), math.Pi), between(rng, 0.6, 1), flat(dull(rng)))
		c.paint(square(), anywhere(between(rng, 10, 45), between(rng, 0.7, 2), math.Pi), 0.9, flat(dull(rng)))
	}
	others := []shape{square(), polygon(-1.1, -0.9, 1.1, -0.9, 0, 1), polygon(-0.5, -1, 0.5, -1, 1.1, 0.9, -1.1, 0.9)}
	for range 3 {
		style, half := families()[rng.IntN(len(families()))], between(rng, 12, 30)
		style.outline, style.size, style.drop = others[rng.IntN(len(others))], 0.4, -0.1
		c.sign(rng, style, motifs()[rng.IntN(len(motifs()))], anywhere(half, half, 0.4))
		half = between(rng, 6, 15)
		c.paint(motifs()[rng.IntN(len(motifs()))].shape, anywhere(half, half, 0.3), 1, flat(dull(rng)))
	}
}

// sign paints a weathered sign and returns its box.
func (c *canvas) sign(rng *rand.Rand, f family, m motif, p pose) imaging.Box {
	haze, fade, shade := dull(rng), between(rng, 0, 0.5), between(rng, -0.2, 0.2)
	weathered := func(base colour) func(u, v float64) colour {
		return func(u, _ float64) colour { return base.mix(haze, fade).times(1 + shade*u) }
	}
	box := c.paint(f.outline, p, 1, weathered(f.face))
	c.paint(f.outline.rim(between(rng, 0.14, 0.2)), p, 1, weathered(f.rim))
	c.paint(m.shape.placed(f.size*between(rng, 0.92, 1.08), f.drop), p, 1, weathered(f.motif))
	if rng.IntN(4) == 0 {
		sin, cos := math.Sincos(between(rng, 0, 2*math.Pi))
		leaf := pose{p.x + p.scaleX*cos, p.y + p.scaleY*sin, p.scaleY * between(rng, 0.3, 0.55), p.scaleY * 0.3, between(rng, 0, math.Pi)}
		c.paint(disc(1), leaf, 1, flat(dull(rng)))
	}
	return box
}
