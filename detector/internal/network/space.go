package network

import (
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/whiten"
)

// Space turns pooled vectors into features, and the cells of objects into descriptors.
type Space struct {
	// Centre and Deviation are those of each number of a pooled vector.
	Centre, Deviation []float32
	// Whitening takes the vector of [Boxes.Object], less Origin, to a descriptor.
	Origin    []float32
	Whitening linear.Rounded
	// Background is the mean descriptor of boxes of anything.
	Background []float32
}

// NewSpace measures some pooled vectors, and the [Boxes.Object] of the boxes of each class and of
// boxes of anything. Descriptors are whitened by how boxes vary within a class.
func (m *Model) NewSpace(all kernel.Matrix, classes []kernel.Matrix, anything kernel.Matrix) (Space, error) {
	s, n := Space{Centre: linear.MeanRow(all), Deviation: make([]float32, all.Cols), Origin: linear.MeanRow(anything)}, m.Channels
	for i := range all.Rows {
		for k, x := range all.Row(i) {
			s.Deviation[k] += (x - s.Centre[k]) * (x - s.Centre[k]) / float32(all.Rows)
		}
	}
	for block := range slices.Chunk(s.Deviation, m.Channels) {
		mean := float32(1e-9) // few boxes say little about each channel, so each is drawn towards its block's
		for _, variance := range block {
			mean += variance / float32(len(block))
		}
		for k, variance := range block {
			block[k] = float32(math.Sqrt(float64(variance+mean) / 2))
		}
	}
	var residuals []kernel.Matrix
	share := 1 / (float32(len(classes)) + tuning.backgroundClasses)
	linear.Scale(s.Origin, tuning.backgroundClasses*share)
	for _, x := range classes {
		own := linear.Stack([]kernel.Matrix{x})
		mean := linear.MeanRow(own)
		kernel.Axpy(s.Origin, share, mean)
		for i := range own.Rows {
			kernel.Axpy(own.Row(i), -1, mean)
		}
		residuals = append(residuals, own)
	}
	covariance, trace := linear.SecondMoments(linear.Stack(residuals)), 1e-2 // as if a class varied a little, where one box shows nothing
	for i := range n {
		trace += float64(covariance.Row(i)[i])
	}
	factor, err := whiten.NewCholesky(covariance, float32(tuning.shrinkage*trace/float64(n)))
	if err != nil {
		return s, fmt.Errorf("whitening the boxes: %w", err)
	}
	rows := kernel.NewMatrix(n, n)
	for i := range n {
		rows.Row(i)[i] = 1
	}
	factor.Weights(rows)
	s.Whitening = linear.Round(rows, 127)
	s.Background = linear.MeanRow(s.Whitener().Descriptors(anything))
	return s, nil
}

// Whitener is a space, unpacked for computing descriptors.
type Whitener struct {
	centre, background []float32
	rows               kernel.Matrix
}

// Whitener unpacks the space.
func (s Space) Whitener() Whitener {
	return Whitener{s.Origin, s.Background, s.Whitening.Matrix()}
}

// Descriptors returns one of unit length for each [Boxes.Object].
func (w Whitener) Descriptors(objects kernel.Matrix) kernel.Matrix {
	x := kernel.NewMatrix(objects.Rows, len(w.centre))
	for i := range x.Rows {
		copy(x.Row(i), objects.Row(i))
		kernel.Axpy(x.Row(i), -1, w.centre)
	}
	descriptors := linear.Product(x, w.rows)
	linear.UnitRows(descriptors)
	return descriptors
}

// Template returns that of a class from its boxes' [Boxes.Object], and from the [Photo.Sample] of
// some of them. It also returns the summary for the tree.
func (w Whitener) Template(objects kernel.Matrix, boxes []imaging.Box, samples [][]uint8) (Template, tree.Summary) {
	mean, summary := Space{Background: w.background}.Summarise(w.Descriptors(objects), boxes)
	places := kernel.NewMatrix(HeatSide*HeatSide, len(w.centre))
	for i, x := range linear.Mean(samples) {
		places.Data[i] = x - 128*linear.Unit
	}
	linear.UnitRows(places)
	direction := linear.FromList([][]float32{mean}, len(mean))
	linear.UnitRows(direction)
	t := Template{
		Mean: mean, Boxes: float64(summary.Count),
		Aspect: summary.Aspect, Heat: linear.Product(direction, w.Descriptors(places)).Data,
	}
	return t, summary
}

// Summarise returns the mean of some boxes' descriptors, and their summary for the tree.
func (s Space) Summarise(descriptors kernel.Matrix, boxes []imaging.Box) (mean []float32, _ tree.Summary) {
	summary := tree.Summarise(descriptors, boxes)
	summary.Handed, mean = true, slices.Clone(summary.Mean) // cells are never taken from a mirror image
	kernel.Axpy(summary.Mean, -1, s.Background)
	return mean, summary
}

// appendBytes appends the features of a pooled vector.
func (s Space) appendBytes(dst []uint8, pooled []float32) []uint8 {
	n := len(pooled) / blocks
	for b, steps := range tuning.blockSteps {
		for i := b * n; i < (b+1)*n; i++ {
			dst = append(dst, uint8(stats.Clamp(128.5+steps*(pooled[i]-s.Centre[i])/s.Deviation[i], 0, 255)))
		}
	}
	return dst
}
