package transductive

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/pointwise"
	"github.com/hierdet/hdet/internal/linear"
)

const (
	// alpha is the shape of the Gamma prior on a class's precision in each dimension.
	alpha = 20
	// temperature is the fall in cosine at which a density falls by a factor of e.
	temperature = 0.25
)

// class is a product of Student-t densities.
type class struct {
	centre, scale []float32
	slope         float32
}

// infer returns the predictive of a class from weighted examples, given the variances that are
// usual within a class. It has a shape of its own but not a size, which neighbours cannot tell:
// they were chosen for being near.
func infer(examples kernel.Matrix, weights, pooled []float32) class {
	dims := examples.Cols
	c := class{centre: make([]float32, dims), scale: make([]float32, dims)}
	var total float32
	for _, w := range weights {
		total += w
	}
	for i, w := range weights {
		kernel.Axpy(c.centre, w/total, examples.Row(i))
	}
	variances, usual := make([]float64, dims), 1e-12
	for i, w := range weights {
		for d, x := range examples.Row(i) {
			v := float64(w / total * (x - c.centre[d]) * (x - c.centre[d]) / (pooled[d] + 1e-9))
			variances[d], usual = variances[d]+v, usual+v/float64(dims)
		}
	}
	half := float64(total*total/kernel.Dot(weights, weights)-1) / 2 // of the effective degrees of freedom
	freedom, volume := 2*(alpha+half), 0.0
	for d, v := range variances {
		variances[d] = alpha + half*v/usual
		volume += math.Log(variances[d]) / float64(dims)
	}
	for d, v := range variances {
		c.scale[d] = float32(1 / math.Sqrt(freedom*v/math.Exp(volume)))
	}
	c.slope = float32((freedom + 1) / 2 / temperature)
	linear.Normalise(c.centre)
	return c
}

// score sets dst to the tempered log density of each row, over that at the centre.
func (c class) score(dst []float32, z kernel.Matrix) {
	pointwise.StudentLogs(dst, z, c.centre, c.scale)
	linear.Scale(dst[:z.Rows], -c.slope)
}

// familiarities returns the log density of each row under an even mixture of round classes.
func familiarities(z, classes kernel.Matrix) []float32 {
	const batch = 512
	logs := make([]float32, 0, z.Rows)
	for from := 0; from < z.Rows; from += batch {
		for _, cosines := range linear.Product(z.Slice(from, min(from+batch, z.Rows), 0, z.Cols), classes).List() {
			sum := 0.0
			for _, c := range cosines {
				sum += math.Exp(float64(c-1) / temperature)
			}
			logs = append(logs, float32(math.Log(sum/float64(classes.Rows))))
		}
	}
	return logs
}
