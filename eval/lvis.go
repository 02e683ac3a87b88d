package eval

import (
	"slices"

	"github.com/hierdet/hdet/dataset"
)

const lvisDetections = 300

// meansByFrequency returns the mean AP of the classes that d calls rare, common and frequent, or -1 for none.
func (r *Result) meansByFrequency(d *dataset.Dataset) (means []float64) {
	for _, frequency := range []string{"r", "c", "f"} {
		mean := -1.0
		if names := slices.DeleteFunc(r.names(), func(name string) bool { return d.Frequency(name) != frequency }); len(names) > 0 {
			mean = r.Mean(names)
		}
		means = append(means, mean)
	}
	return means
}
