package stored

import (
	"github.com/hierdet/hdet/detector/internal/star"
	"github.com/hierdet/hdet/internal/modelfile"
)

// putStars adds the tensors of an imported model: a filter has rows, columns and channels.
func (d *Detector) putStars(f *modelfile.File) {
	for name, filter := range d.Stars.Filters() {
		f.Floats[name] = modelfile.Tensor[float32]{Shape: []int{filter.Rows, filter.Cols, star.Channels}, Data: filter.Weights}
	}
}

// getStars reads what putStars wrote.
func (d *Detector) getStars(f *modelfile.File) {
	for name, filter := range d.Stars.Filters() {
		filter.Weights = f.Floats[name].Data
	}
}
