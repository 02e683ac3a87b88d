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

// Coder turns clips into frames of numbers, and back. The numbers do not depend
// on where a clip is, which way it faces, its rate, its unit or its orders of rotation. Those that
// were constant in the clips that made the coder are dropped, and the rest are standardised, and
// then mixed so that what changes slowly, as a style does, outweighs what swings with each step.
//
// The numbers are those of one skeleton. A clip of another human one is retargeted onto it by its
// [Clip.Parts], and what that leaves open is estimated from the rest.
//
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
	// Body has the Joints, Near a usual exponential map of each, and Covariance is that of
	// standardised frames. Coders of the first release have none of these.
	Body       body
	Near       []r3.Vec
	Covariance []float64
}

// ClipError is the error of [NewCoder] for a clip whose joints cannot be matched with the others'.
type ClipError struct {
	// Clip is its position among those given.
	Clip int
	Err  error
}

func (e *ClipError) Error() string { return e.Err.Error() }
func (e *ClipError) Unwrap() error { return e.Err }

// NewCoder fits a coder to some clips, on the skeleton that most of them have.
func NewCoder(clips ...*Clip) (*Coder, error) {
	if len(clips) == 0 {
		return nil, errors.New("there are no clips")
	}
	figures := make([]*figure, len(clips))
	for at, c := range clips {
		figures[at] = c.figure()
	}
	usual := commonest(figures)
	l := layout{Joints: usual.links(), Body: usual.body}
	readings, described := make([]*reading, len(clips)), make([][][]float64, len(clips))
	for at, c := range clips {
		var err error
		if readings[at], err = l.read(c); err != nil {
			return nil, &ClipError{at, err}
		}
	}
	_, l.Near = readings[slices.Index(figures, usual)].describe(nil)
	for at, r := range readings {
		described[at], _ = r.describe(l.Near)
	}
	l.keepVarying(readings, described)
	for at, frames := range described {
		for t, frame := range frames {
			frames[t] = l.standardise(readings[at], frame)
		}
	}
	if l.Mix, l.Unmix = slowMix(described, len(l.Kept)); l.Mix != nil && l.Body.human() {
		l.Covariance = covariance(described, len(l.Kept))
	}
	return &Coder{l}, nil
}

// keepVarying finds the numbers that vary in some clips' frames, and their means and spreads.
func (l *layout) keepVarying(readings []*reading, described [][][]float64) {
	const constant = 1e-4
	sums, squares, counts := make([]float64, l.width()), make([]float64, l.width()), make([]float64, l.width())
	for at, frames := range described {
		for _, frame := range frames {
			for i, v := range frame {
				if !readings[at].lacks(i) {
					sums[i], squares[i], counts[i] = sums[i]+v, squares[i]+v*v, counts[i]+1
				}
			}
		}
	}
	for i, sum := range sums {
		// Steps add up, so even the steadiest are kept.
		n := counts[i]
		if spread := math.Sqrt(max(squares[i]/n-sum*sum/n/n, 0)); spread > constant || slices.Contains(steps(l.width()), i) {
			l.Kept, l.Mean, l.Spread = append(l.Kept, i), append(l.Mean, sum/n), append(l.Spread, max(spread, constant))
		}
	}
}

func (l *layout) width() int { return perJoint*len(l.Joints) + 1 }

// steps lists the places of the root's changes in a whole frame.
func steps(width int) []int { return []int{3, 5, width - 1} }

func (l *layout) standardise(r *reading, frame []float64) []float64 {
	kept := make([]float64, len(l.Kept))
	for i, at := range l.Kept {
		if !r.lacks(at) {
			kept[i] = (frame[at] - l.Mean[i]) / l.Spread[i]
		}
	}
	return kept
}

// restore puts standardised numbers back into a whole frame.
func (l *layout) restore(frame, kept []float64) []float64 {
	for i, v := range kept {
		frame[l.Kept[i]] = v*l.Spread[i] + l.Mean[i]
	}
	return frame
}

// heading is a rotation's twist about the vertical.
func heading(q rotation) float64 { return 2 * math.Atan2(q.Jmag, q.Real) }

// Len returns the numbers in a frame.
func (k *Coder) Len() int { return len(k.layout.Kept) }

// Encode returns a clip's frames at [WindowFPS], one after another. Any [WindowFrames] of them in a row are a window.
func (k *Coder) Encode(c *Clip) ([]float32, error) {
	l := &k.layout
	r, err := l.read(c)
	if err != nil {
		return nil, err
	}
	var out []float32
	frames, _ := r.describe(l.Near)
	estimate := l.estimator(r)
	for _, frame := range frames {
		for _, v := range mixed(l.Mix, estimate(l.standardise(r, frame))) {
			out = append(out, float32(v))
		}
	}
	return out, nil
}

// Decode undoes Encode. The result has the body of another clip, and starts where that clip's first
// frame stands and faces. The dropped numbers, and joints that the coder lacks, are that frame's too.
func (k *Coder) Decode(frames []float32, like *Clip) (*Clip, error) {
	l := &k.layout
	r, err := l.read(like)
	if err != nil {
		return nil, err
	}
	if len(frames) == 0 || len(frames)%k.Len() != 0 {
		return nil, fmt.Errorf("%d numbers are not a whole number of frames of %d", len(frames), k.Len())
	}
	described, _ := r.describe(l.Near)
	frame, start, others := described[0], r.codedPose(0)[0], like.pose(0)
	toFigure := func(p pose) pose { return p }
	if r.onto != nil {
		toFigure = r.wayBack(r.poseOf(l.restore(frame, l.estimator(r)(l.standardise(r, frame)))))
	}
	at, facing, kept := start.at, heading(start.turn), make([]float64, k.Len())
	return like.reposed(len(frames)/k.Len(), WindowFPS, func(t int) pose {
		for i, v := range frames[t*k.Len():][:k.Len()] {
			kept[i] = float64(v)
		}
		p := r.poseOf(l.restore(frame, mixed(l.Unmix, kept)))
		if t > 0 {
			at, facing = r3.Add(at, rotate(about(1, facing), p[0].at)), facing+frame[len(frame)-1]
		}
		p[0] = placement{r3.Vec{X: at.X, Y: p[0].at.Y, Z: at.Z}, quat.Mul(about(1, facing), p[0].turn)}
		return r.toFile(toFigure(p), others)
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
		len(l.Mix) != len(l.Unmix) || len(l.Mix) != 0 && len(l.Mix) != n*n || len(l.Covariance) != 0 && len(l.Covariance) != n*n ||
		l.Body.Skeleton != nil && (!l.Body.valid() || len(l.Near) != len(l.Joints) || !slices.Equal(l.Body.links(), l.Joints)) {
		return errors.New("the coder of clips is damaged")
	}
	k.layout = l
	return nil
}
