package oneshot

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/mocap"
)

// Each window of a new clip holds pastFrames that are already there, and adds newFrames.
const (
	pastFrames = mocap.WindowFrames / 2
	newFrames  = mocap.WindowFrames - pastFrames
)

// TakesClips reports whether the model's items are motion clips.
func (m *Model) TakesClips() bool { return m.encoder.Clips != nil }

// Continue draws some more seconds of an example's style, starting from its last frame. It also
// returns the style's position in [Model.Groups], or -1 for a group of its own. The example must
// last a second or more, and only its last 30 seconds count.
//
// Each window is conditioned on the frames before it, and drawn near one of the example's windows
// that begins much like them.
func (m *Model) Continue(ctx context.Context, example *mocap.Clip, seconds float64, options Options) (_ *mocap.Clip, group int, _ error) {
	const shortest, longest, mostSeconds = 1, 30, 3600
	t, err := m.generator()
	switch {
	case err != nil:
		return nil, 0, err
	case !m.TakesClips():
		return nil, 0, fmt.Errorf("the model takes %s, not motion clips", m.encoder)
	case !(seconds > 0 && seconds <= mostSeconds):
		return nil, 0, errors.New("ask for more than 0 seconds, and at most 3,600")
	case example.Seconds() < shortest:
		return nil, 0, fmt.Errorf("the example lasts %.2f s, and needs at least 1 s", example.Seconds())
	}
	if example, err = example.Cut(max(example.Seconds()-longest, 0), math.Inf(1)); err == nil {
		example, err = example.Resample(mocap.WindowFPS)
	}
	if err != nil {
		return nil, 0, err
	}
	coder, width := m.encoder.Clips, m.encoder.Clips.Len()
	known, err := coder.Encode(example)
	if err != nil {
		return nil, 0, err
	}
	if joints := coder.Unmatched(example); joints != "" && options.Warn != nil {
		options.Warn("the example: " + joints)
	}
	windows := overlapping(known, width, mocap.WindowFrames)
	continuer, err := t.NewContinuer(ctx, windows.List(), options.Seed)
	if err != nil {
		return nil, 0, err
	}
	route := newRoute(example, rand.New(rand.NewPCG(options.Seed, 0x60)))
	strayer, err := newStrayer(overlapping(known, width, 1))
	if err != nil {
		return nil, 0, err
	}
	asked := max(math.Round(seconds*mocap.WindowFPS), 1)
	frames, wanted := slices.Clone(known[len(known)-pastFrames*width:]), pastFrames+int(asked)
	sources := []int{example.Frames() - 1} // the example's frame that guides each new one
	for len(frames) < wanted*width {
		at := route.next()
		for frame := range newFrames {
			sources = append(sources, at+pastFrames+frame)
		}
		past, guide := frames[len(frames)-pastFrames*width:], windows.Row(at)
		drawn, err := continuer.Complete(ctx, past, guide)
		if err != nil {
			return nil, 0, err
		}
		frames = append(frames, strayer.frames(drawn, guide)...)
		options.forItems("").Progress.Report("drawing frames", min(len(frames)/width, wanted), wanted)
	}
	last, err := example.Cut(example.Seconds()-1/example.FPS, math.Inf(1))
	if err != nil {
		return nil, 0, err
	}
	made, err := coder.Decode(frames[(pastFrames-1)*width:], last)
	if err == nil {
		made, err = made.Steady(example, sources)
	}
	if err == nil {
		made, err = made.Cut(0, asked/mocap.WindowFPS)
	}
	return made, continuer.Class.Group, err
}

// overlapping has a row for every run of n frames, and shares their memory.
func overlapping(frames []float32, width, n int) kernel.Matrix {
	return kernel.Matrix{Rows: len(frames)/width - n + 1, Cols: n * width, Stride: width, Data: frames}
}
