package items

import (
	"github.com/hierdet/hdet/features/describe"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/tensors"
	"github.com/hierdet/hdet/internal/transductive"
	"github.com/hierdet/hdet/mocap"
)

// Store writes the encoder into a file.
func (e *Encoder) Store(w *tensors.Writer) {
	w.Ints("encoder.len", []int{e.Len})
	if e.Descriptor != nil {
		w.Binary("encoder.descriptor", e.Descriptor)
	}
	if e.Clips != nil {
		w.Binary("encoder.clips", e.Clips)
	}
	if e.Network != nil {
		tensors.PutJSON(w, "encoder.network", embedding.Name)
		if e.Network.Regions != nil {
			e.Network.Regions.Store(w, "encoder.regions")
		}
	}
}

// Restore reads what Store wrote.
func Restore(r *tensors.Reader) *Encoder {
	e := &Encoder{Len: r.Ints("encoder.len", 1, 1<<24)[0]}
	if r.Has("encoder.descriptor") {
		e.Descriptor = &describe.Descriptor{}
		r.Binary("encoder.descriptor", e.Descriptor)
		r.Require(e.Descriptor.Len() == e.Len, "the descriptor's length")
	}
	if r.Has("encoder.clips") {
		e.Clips = &mocap.Coder{}
		r.Binary("encoder.clips", e.Clips)
		r.Require(mocap.WindowFrames*e.Clips.Len() == e.Len, "the windows' length")
	}
	if r.Has("encoder.network") {
		e.Network = &Network{}
		r.Require(tensors.GetJSON[string](r, "encoder.network") == embedding.Name && e.Len == embedding.Len, "the network")
		if r.Has("encoder.regions.centre") {
			e.Network.Regions = new(transductive.RestoreSpace(r, "encoder.regions", embedding.Len))
		}
	}
	r.Require(e.Len > 0, "the length of the vectors")
	return e
}
