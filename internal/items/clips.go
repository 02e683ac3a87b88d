package items

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/mocap"
)

// windowStride is the frames from one of a clip's rows to the next. Closer windows are all but copies.
const windowStride = 3

// newClipEncoder fits an encoder to a sample of the clips.
func newClipEncoder(ctx context.Context, list []dataset.Example, options Options) (*Encoder, error) {
	const most = 200
	clips := make([]*mocap.Clip, min(len(list), most))
	failures := make([]error, len(clips))
	item := func(i int) *dataset.Example { return &list[i*len(list)/len(clips)] }
	if err := parallel.For(ctx, options.Jobs, len(clips), func(_, i int) error {
		clips[i], failures[i] = item(i).Clip()
		return nil
	}); err != nil {
		return nil, err
	}
	if !slices.Contains(failures, nil) {
		return nil, fmt.Errorf("no clip can be read; the first: %w", failures[0])
	}
	var read []*mocap.Clip
	var paths []string
	for i, c := range clips {
		if c != nil {
			read, paths = append(read, c), append(paths, item(i).Where())
		}
	}
	coder, err := mocap.NewCoder(read...)
	if misfit, ok := errors.AsType[*mocap.ClipError](err); ok {
		return nil, fmt.Errorf("%s: %w", paths[misfit.Clip], err)
	} else if err != nil {
		return nil, err
	}
	return &Encoder{Clips: coder, Len: mocap.WindowFrames * coder.Len()}, nil
}

// encodeClip appends a clip's windows.
func (e *Encoder) encodeClip(dst []float32, item *dataset.Example, w *worker) ([]float32, error) {
	c, err := item.Clip()
	if err != nil {
		return nil, err
	}
	frames, err := e.Clips.Encode(c)
	if err != nil {
		return nil, fatal{fmt.Errorf("%s: %w", item.Where(), err)}
	}
	w.unmatched = e.Clips.Unmatched(c)
	if len(frames) < e.Len {
		return nil, fmt.Errorf("%s: the clip lasts %.2f s, and one window takes %.2f s", item.Where(), c.Seconds(), float64(mocap.WindowFrames)/mocap.WindowFPS)
	}
	for at := 0; at+e.Len <= len(frames); at += windowStride * e.Clips.Len() {
		dst = append(dst, frames[at:at+e.Len]...)
	}
	return dst, nil
}

// drawClip returns a square strip of two poses.
func drawClip(item *dataset.Example) (*imaging.Image, error) {
	c, err := item.Clip()
	if err != nil {
		return nil, err
	}
	return c.Strip(2, 256), nil
}
