package mocap

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A window is WindowFrames frames in a row, at WindowFPS.
const (
	WindowFrames = 10
	WindowFPS    = 60
)

// perJoint is the numbers that describe a joint in a frame: the exponential map of its rotation,
// and its distance from its offset. The root's rotation is without its heading, and it has its
// sideways step, its height and its forward step. The change of heading ends the frame.
const perJoint = 6

// Coder turns clips of one skeleton into frames of numbers, and back. The numbers do not depend
// on where a clip is, which way it faces, its rate, its unit or its orders of rotation. Those that
// were constant in the clips that made the coder are dropped, and the rest are standardised, and
// then mixed so that what changes slowly, as a style does, outweighs what swings with each step.
// A coder is immutable, so goroutines may share it.
type Coder struct{ layout layout }

type layout struct {
	Joints []link
	Kept   []int
	Mean   []float64
	Spread []float64
	// Mix and its inverse are symmetric matrices, or empty for none.
	Mix   []float64
	Unmix []float64
}

// NewCoder fits a coder to some clips, whose joints must have the same names and parents.
func NewCoder(clips ...*Clip) (*Coder, error) {
	const constant = 1e-4
	if len(clips) == 0 {
		return nil, errors.New("there are no clips")
	}
	l := layout{Joints: clips[0].Skeleton.links()}
	sums, squares, n := make([]float64, l.width()), make([]float64, l.width()), 0.0
	described := make([][][]float64, len(clips))
	for at, c := range clips {
		order, err := c.Skeleton.match(l.Joints)
		if err != nil {
			return nil, err
		}
		described[at] = describe(c, order)
		for _, frame := range described[at] {
			for i, v := range frame {
				sums[i], squares[i] = sums[i]+v, squares[i]+v*v
			}
			n++
		}
	}
	for i, sum := range sums {
		// Steps add up, so even the steadiest are kept.
		if spread := math.Sqrt(max(squares[i]/n-sum*sum/n/n, 0)); spread > constant || slices.Contains(steps(l.width()), i) {
			l.Kept, l.Mean, l.Spread = append(l.Kept, i), append(l.Mean, sum/n), append(l.Spread, max(spread, constant))
		}
	}
	for _, frames := range described {
		for t, frame := range frames {
			frames[t] = l.standardise(frame)
		}
	}
	l.Mix, l.Unmix = slowMix(described, len(l.Kept))
	return &Coder{l}, nil
}

func (l *layout) width() int { return perJoint*len(l.Joints) + 1 }

// steps lists the places of the root's changes in a whole frame.
func steps(width int) []int { return []int{3, 5, width - 1} }

func (l *layout) standardise(frame []float64) []float64 {
	kept := make([]float64, len(l.Kept))
	for i, at := range l.Kept {
		kept[i] = (frame[at] - l.Mean[i]) / l.Spread[i]
	}
	return kept
}

// heading is a rotation's twist about the vertical.
func heading(q rotation) float64 { return 2 * math.Atan2(q.Jmag, q.Real) }

// describe returns all the numbers of each frame at WindowFPS, for the joints at some positions.
// Lengths are in units of the skeleton's size. The first frame has the second one's step.
func describe(c *Clip, order []int) [][]float64 {
	frames, up, size := make([][]float64, c.framesAt(WindowFPS)), c.upright(), c.Skeleton.size()
	var before placement
	for t := range frames {
		p := c.poseAt(float64(t) / WindowFPS).turned(up)
		root := p[0]
		if t == 0 {
			before = root
		}
		step := rotate(about(1, -heading(before.turn)), r3.Sub(root.at, before.at))
		p[0] = placement{r3.Vec{X: step.X, Y: root.at.Y, Z: step.Z}, quat.Mul(about(1, -heading(root.turn)), root.turn)}
		frames[t] = make([]float64, 0, perJoint*len(order)+1)
		for _, j := range order {
			turn, at := toExpMap(p[j].turn), p[j].at
			if j > 0 {
				at = r3.Sub(at, c.Skeleton[j].Offset)
			}
			frames[t] = append(frames[t], turn.X, turn.Y, turn.Z, at.X/size, at.Y/size, at.Z/size)
		}
		frames[t], before = append(frames[t], math.Remainder(heading(root.turn)-heading(before.turn), 2*math.Pi)), root
	}
	if len(frames) > 1 {
		for _, i := range steps(len(frames[0])) {
			frames[0][i] = frames[1][i]
		}
	}
	return frames
}

// Len returns the numbers in a frame.
func (k *Coder) Len() int { return len(k.layout.Kept) }

// Encode returns a clip's frames at [WindowFPS], one after another. Any [WindowFrames] of them in a row are a window.
func (k *Coder) Encode(c *Clip) ([]float32, error) {
	l := &k.layout
	order, err := c.Skeleton.match(l.Joints)
	if err != nil {
		return nil, err
	}
	var out []float32
	for _, frame := range describe(c, order) {
		for _, v := range mixed(l.Mix, l.standardise(frame)) {
			out = append(out, float32(v))
		}
	}
	return out, nil
}

// Decode undoes Encode. The result has the body of another clip, and starts where that clip's first
// frame stands and faces. The dropped numbers are that frame's too.
func (k *Coder) Decode(frames []float32, like *Clip) (*Clip, error) {
	l := &k.layout
	order, err := like.Skeleton.match(l.Joints)
	if err != nil {
		return nil, err
	}
	if len(frames) == 0 || len(frames)%k.Len() != 0 {
		return nil, fmt.Errorf("%d numbers are not a whole number of frames of %d", len(frames), k.Len())
	}
	up, size, frame := like.upright(), like.Skeleton.size(), describe(like, order)[0]
	start := like.pose(0).turned(up)[0]
	at, facing, kept := start.at, heading(start.turn), make([]float64, k.Len())
	return like.reposed(len(frames)/k.Len(), WindowFPS, func(t int) pose {
		for i, v := range frames[t*k.Len():][:k.Len()] {
			kept[i] = float64(v)
		}
		for i, v := range mixed(l.Unmix, kept) {
			frame[l.Kept[i]] = v*l.Spread[i] + l.Mean[i]
		}
		p := like.Skeleton.rest()
		p[0].at = r3.Vec{}
		for n, j := range order {
			v := frame[n*perJoint:]
			p[j] = placement{r3.Add(p[j].at, r3.Scale(size, r3.Vec{X: v[3], Y: v[4], Z: v[5]})), fromExpMap(r3.Vec{X: v[0], Y: v[1], Z: v[2]})}
		}
		if t > 0 {
			at, facing = r3.Add(at, rotate(about(1, facing), p[0].at)), facing+frame[len(frame)-1]
		}
		p[0] = placement{r3.Vec{X: at.X, Y: p[0].at.Y, Z: at.Z}, quat.Mul(about(1, facing), p[0].turn)}
		return p.turned(quat.Conj(up))
	}), nil
}

// MarshalBinary returns the coder in a form for storing.
func (k *Coder) MarshalBinary() ([]byte, error) { return json.Marshal(k.layout.wire()) }

// UnmarshalBinary reads what MarshalBinary returned.
func (k *Coder) UnmarshalBinary(data []byte) error {
	var stored wireCoder
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	l := stored.layout()
	if n := len(l.Kept); n == 0 || len(l.Joints) == 0 || len(l.Mean) != n || len(l.Spread) != n || slices.Min(l.Kept) < 0 || slices.Max(l.Kept) >= l.width() || slices.Min(l.Spread) <= 0 ||
		len(l.Mix) != len(l.Unmix) || len(l.Mix) != 0 && len(l.Mix) != n*n {
		return errors.New("the coder of clips is damaged")
	}
	k.layout = l
	return nil
}
