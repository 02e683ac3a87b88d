package similarity

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/linkage"
)

// pieceRows is about a second and a half of a clip's windows: one stride.
const pieceRows = 30

// linker sorts motion clips. Their windows overlap and follow the gait, so they are not the independent
// draws that a Normal-Gamma class expects. Instead a clip is cut into pieces, each piece is
// the direction of its mean window, and sets of pieces are joined by average linkage for as long as
// they are more alike than the known classes are to each other.
type linker struct {
	centre    []float32
	known     []linkage.Set
	threshold float32
}

func (l *linker) bundle(windows kernel.Matrix) (b linkage.Set) {
	n := max(windows.Rows/pieceRows, 1)
	for i := range n {
		mean := linear.MeanRow(windows.Slice(i*windows.Rows/n, (i+1)*windows.Rows/n, 0, windows.Cols))
		kernel.Axpy(mean, -1, l.centre)
		linear.UnitRows(kernel.Matrix{Rows: 1, Cols: len(mean), Stride: len(mean), Data: mean})
		b = b.Plus(linkage.Set{Sum: mean, Size: 1})
	}
	return b
}

// newLinker takes the clips' windows, and the class of each that has any.
func newLinker(clips *items.Rows, rows, labels []int) *linker {
	l := &linker{centre: linear.MeanRow(clips.Matrix), known: make([]linkage.Set, slices.Max(labels)+1)}
	for i, start := range clips.Starts[:len(clips.Starts)-1] {
		if at, labelled := slices.BinarySearch(rows, start); labelled && clips.Of(i).Rows > 0 {
			l.known[labels[at]] = l.known[labels[at]].Plus(l.bundle(clips.Of(i)))
		}
	}
	const strictness = 0.6 // from the likeness of the nearest classes to that within one
	var within, between, measured float32
	for c, b := range l.known {
		nearest := float32(-1)
		for k, other := range l.known {
			if k != c {
				nearest = max(nearest, b.Likeness(other))
			}
		}
		between += nearest / float32(len(l.known))
		if b.Size > 1 { // less each piece's likeness to itself
			within, measured = within+(b.Likeness(b)*b.Size-1)/(b.Size-1), measured+1
		}
	}
	if l.threshold = (between + 1) / 2; measured > 0 {
		l.threshold = between + strictness*(within/measured-between)
	}
	return l
}

// sort returns a label for each clip: a known class, or after those a new one, the largest first.
func (l *linker) sort(ctx context.Context, clips []kernel.Matrix, _ *rand.Rand) ([]int, error) {
	sets := make([]linkage.Set, len(clips))
	for i, windows := range clips {
		sets[i] = l.bundle(windows)
	}
	return linkage.Average(ctx, l.known, sets, l.threshold)
}
