// Package copies finds pictures that are copies of each other.
//
// Equal files have the same SHA-256. Near copies, which were resized, compressed again or mirrored,
// are compared as grey thumbnails of 32 x 32 pixels. The signs of a thumbnail's lowest 8 x 8 cosine
// coefficients are its hash, and mirroring flips those of odd horizontal frequency. Only thumbnails
// whose hashes agree in all but one bit of some quarter are compared, so the work grows with
// the number of pictures and not with that of their pairs.
//
// Two thumbnails must agree at every pixel, and then so must two larger ones: photos from a
// fixed camera, in which one small object has moved, are no copies.
package copies

import (
	"context"
	"sync/atomic"

	"github.com/hierdet/hdet/internal/parallel"
)

// Kind says how a picture relates to its original.
type Kind int

// The kinds.
const (
	Original Kind = iota
	Equal
	Near
	Mirrored
)

// A Copy places one picture. Of is the position of the first picture of its group, so it is
// the same for all copies, and an original's own.
type Copy struct {
	Of   int
	Kind Kind
}

// Find returns a [Copy] for each file. One that cannot be decoded is compared by its bytes alone.
// progress, unless nil, is called from any goroutine with the number of files read.
func Find(ctx context.Context, paths []string, jobs int, progress func(done int)) ([]Copy, error) {
	return FindKnowing(ctx, paths, nil, jobs, progress)
}

// FindKnowing is [Find] for a caller that has the thumbnails of the first files. Empty ones are read again.
func FindKnowing(ctx context.Context, paths []string, known []Thumbnail, jobs int, progress func(done int)) ([]Copy, error) {
	same, prints := equal(paths), make([]*fingerprint, len(paths))
	var done atomic.Int64
	if err := parallel.For(ctx, jobs, len(paths), func(_, i int) error {
		switch {
		case same[i] != i:
		case i < len(known) && known[i].Pixels != nil:
			prints[i] = newFingerprint(known[i])
		default:
			prints[i] = newFingerprint(NewThumbnail(paths[i]))
		}
		if progress != nil {
			progress(int(done.Add(1)))
		}
		return nil
	}); err != nil {
		return nil, err
	}
	// Only unlike pictures enter the index, so that many copies of one do not crowd it.
	found, originals := make([]Copy, len(paths)), newIndex(prints)
	for i, p := range prints {
		if found[i].Of = i; p != nil {
			if found[i] = originals.match(i); found[i].Of == i {
				originals.add(i)
			}
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if err := parallel.For(ctx, jobs, len(paths), func(_, i int) error {
		if c := found[i]; c.Of != i && !confirm(paths[c.Of], paths[i], min(prints[c.Of].side, prints[i].side), c.Kind == Mirrored) {
			found[i] = Copy{Of: i}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for i, first := range same {
		if first != i {
			if found[i] = found[first]; found[i].Kind == Original {
				found[i].Kind = Equal
			}
		}
	}
	return found, nil
}
