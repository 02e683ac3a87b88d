package main

import (
	"math"
	"math/rand/v2"

	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

const side = peers.ScanTemplate

// scan does what dlib's evaluate_detectors does, over the same levels and windows.
type scan struct {
	photo     *imaging.Image
	levels    []peers.Level
	bank      *kernel.Bank
	extractor *features.Extractor

	mipmap imaging.Mipmap
	cells  features.ByteMap
	scores []float32
	found  []int32
}

// newScan makes its templates as training starts them, by whitening windows of the
// photo, because the speed and the error of Correlate depend on the weights.
func newScan(photo *imaging.Image, levels []peers.Level) (*scan, error) {
	spec := features.Spec{Cell: peers.ScanCell}
	s := &scan{photo: photo, levels: levels, extractor: features.NewExtractor(spec)}
	s.scores = make([]float32, templateCount*windowsOf(levels[0]))
	s.mipmap.Reset(photo)
	background := features.NewBackground(spec.Channels(), side-1)
	for _, l := range levels {
		s.extractor.Region(&s.cells, &s.mipmap, photo.Bounds(), l.Width/spec.Cell, l.Height/spec.Cell)
		background.Add(&s.cells)
	}
	whitener, err := background.Whitener(side, side, 0.01)
	if err != nil {
		return nil, err
	}
	r, templates := rand.New(rand.NewPCG(1, 1)), make([][]float32, templateCount)
	for i := range templates {
		size := 50 + 150*r.Float64()
		box := imaging.Box{X: (width - size) * r.Float64(), Y: (height - size) * r.Float64(), W: size, H: size}
		s.extractor.Region(&s.cells, &s.mipmap, box, side, side)
		window := make([]float32, len(s.cells.Data))
		kernel.AxpyBytes(window, 1.0/features.ByteScale, s.cells.Data)
		templates[i] = whitener.Template(window)
	}
	s.bank = kernel.NewBank(templates, side, side, spec.Channels(), spec.Limits())
	return s, nil
}

func windowsOf(l peers.Level) int {
	return (l.Cols - side + 1) * (l.Rows - side + 1)
}

func (s *scan) windows() (n int) {
	for _, l := range s.levels {
		n += windowsOf(l)
	}
	return n
}

// run builds the pyramid, scores every window, and looks for scores over a threshold that none reaches.
func (s *scan) run(correlate func(b *kernel.Bank, dst []float32, cells []uint8, mapCols, mapRows int)) {
	s.mipmap.Reset(s.photo)
	for _, l := range s.levels {
		cellW, cellH := peers.ScanCell*width/float64(l.Width), peers.ScanCell*height/float64(l.Height)
		box := imaging.Centred(width/2, height/2, cellW*float64(l.Cols), cellH*float64(l.Rows))
		s.extractor.Region(&s.cells, &s.mipmap, box, l.Cols, l.Rows)
		scores := s.scores[:templateCount*windowsOf(l)]
		correlate(s.bank, scores, s.cells.Data, l.Cols, l.Rows)
		s.found = kernel.Above(s.found[:0], scores, math.MaxFloat32)
	}
}

// roundingError returns the mean and the largest, over the templates, of the root
// mean square of Correlate's error over the standard deviation of the exact scores,
// on the windows within the photo at its full size.
func (s *scan) roundingError() (mean, worst float64) {
	l := peers.Level{Cols: width / peers.ScanCell, Rows: height / peers.ScanCell}
	s.extractor.Region(&s.cells, &s.mipmap, s.photo.Bounds(), l.Cols, l.Rows)
	exact, rounded := kernel.NewMatrix(templateCount, windowsOf(l)), kernel.NewMatrix(templateCount, windowsOf(l))
	s.bank.CorrelateExact(exact.Data, s.cells.Data, l.Cols, l.Rows)
	s.bank.Correlate(rounded.Data, s.cells.Data, l.Cols, l.Rows)
	for f := range templateCount {
		var sum, squares, misses float64
		for i, v := range exact.Row(f) {
			score, miss := float64(v), float64(rounded.Row(f)[i]-v)
			sum, squares, misses = sum+score, squares+score*score, misses+miss*miss
		}
		share := math.Sqrt(misses / (squares - sum*sum/float64(exact.Cols)))
		mean, worst = mean+share/templateCount, max(worst, share)
	}
	return mean, worst
}
