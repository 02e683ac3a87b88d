package machine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/tensors"
)

// Margins map each column of a table to normal scores, so that neither its scale nor its skew matters.
// A column's map is rising and piecewise linear, through the points (values, scores) of its row. The
// first and the last piece go on for ever, so an outlier stays one. A point may be repeated.
type Margins struct{ values, scores kernel.Matrix }

const knots = 33

// NewMargins fits the columns of some rows.
func NewMargins(x kernel.Matrix) *Margins {
	m := &Margins{kernel.NewMatrix(x.Cols, knots+2), kernel.NewMatrix(x.Cols, knots+2)}
	column, n := make([]float32, x.Rows), float64(x.Rows)
	furthest := distuv.UnitNormal.Quantile(1 - 0.5/n)
	for j := range x.Cols {
		for i := range column {
			column[i] = x.Row(i)[j]
		}
		slices.Sort(column)
		values, scores := m.values.Row(j), m.scores.Row(j)
		for k := range knots {
			value := column[min(int(n*distuv.UnitNormal.CDF(furthest*(2*float64(k)/(knots-1)-1))), x.Rows-1)]
			below, _ := slices.BinarySearch(column, value)
			upTo, _ := slices.BinarySearch(column, math.Nextafter32(value, math.MaxFloat32))
			values[k+1], scores[k+1] = value, float32(distuv.UnitNormal.Quantile(float64(below+upTo)/2/n))
		}
		extend(values, scores)
	}
	return m
}

// extend sets the outermost points. Beyond the data, values spread as in the last piece or as
// over the whole range, whichever is less.
func extend(values, scores []float32) {
	whole := float32(1)
	if values[knots] > values[1] {
		whole = (values[knots] - values[1]) / (scores[knots] - scores[1])
	}
	for _, end := range [2][2]int{{1, -1}, {knots, 1}} {
		at, outwards, slope := end[0], end[1], whole
		for inner := at; inner >= 1 && inner <= knots; inner -= outwards {
			if values[inner] != values[at] {
				slope = min(whole, (values[at]-values[inner])/(scores[at]-scores[inner]))
				break
			}
		}
		far := float32(outwards) * max(1, 1e-3*max(values[at], -values[at])/slope) // so that float32 tells the two apart
		values[at+outwards], scores[at+outwards] = values[at]+far*slope, scores[at]+far
	}
}

// through maps x by some points, and also returns the slope there.
func through(from, to []float32, x float32) (y, slope float64) {
	after, _ := slices.BinarySearch(from, x)
	after = min(max(after, 1), len(from)-1)
	slope = float64(to[after]-to[after-1]) / float64(from[after]-from[after-1])
	return float64(to[after]) + slope*(float64(x)-float64(from[after])), slope
}

func mapColumns(from, to, x kernel.Matrix) kernel.Matrix {
	mapped := kernel.NewMatrix(x.Rows, x.Cols)
	for i := range x.Rows {
		for j, v := range x.Row(i) {
			y, _ := through(from.Row(j), to.Row(j), v)
			mapped.Row(i)[j] = float32(y)
		}
	}
	return mapped
}

// Scores returns the normal scores of some rows.
func (m *Margins) Scores(x kernel.Matrix) kernel.Matrix { return mapColumns(m.values, m.scores, x) }

// Values undoes Scores. A column that was constant stays so.
func (m *Margins) Values(scores kernel.Matrix) kernel.Matrix {
	x := mapColumns(m.scores, m.values, scores)
	for j, values := range m.values.List() {
		for i := 0; i < x.Rows && values[1] == values[knots]; i++ {
			x.Row(i)[j] = values[1]
		}
	}
	return x
}

// LogVolume is what the log density of a row's scores gains as one of the row.
func (m *Margins) LogVolume(row []float32) (sum float64) {
	for j, v := range row {
		_, slope := through(m.values.Row(j), m.scores.Row(j), v)
		sum += math.Log(slope)
	}
	return sum
}

// Store writes the margins into a file.
func (m *Margins) Store(w *tensors.Writer) {
	w.Matrix("margins.values", m.values)
	w.Matrix("margins.scores", m.scores)
}

// RestoreMargins reads those of so many columns, or returns nil if the file has none.
func RestoreMargins(r *tensors.Reader, columns int) *Margins {
	if !r.Has("margins.values") {
		return nil
	}
	m := &Margins{r.Matrix("margins.values", columns, knots+2), r.Matrix("margins.scores", columns, knots+2)}
	for j := 0; j < columns && r.Err() == nil; j++ {
		for _, row := range [][]float32{m.values.Row(j), m.scores.Row(j)} {
			r.Require(slices.IsSorted(row) && row[0] < row[1] && row[knots] < row[knots+1], "the margins")
		}
	}
	return m
}
