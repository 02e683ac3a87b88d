package boxhead

import (
	_ "embed" // for the pretrained head
	"sync"

	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/tensors"
)

// PretrainedFor is the SHA-256 of the network whose cells [Pretrained] reads: DINOv2-small.
const PretrainedFor = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"

const (
	fileKind    = "box-head"
	fileVersion = 1
	levels      = 127
)

//go:embed pretrained.hdet
var pretrainedFile []byte

var pretrained = sync.OnceValues(func() (*Head, error) {
	const name = "the built-in box head"
	f, err := modelfile.Decode(name, pretrainedFile)
	if err != nil {
		return nil, err
	}
	return fromFile(name, f)
})

// Pretrained returns the built-in head, trained on everyday photos.
func Pretrained() (*Head, error) { return pretrained() }

// Store adds the head to a file, as tensors whose names start with prefix.
func (h *Head) Store(w *tensors.Writer, prefix string) {
	w.Array(prefix+"centre", h.centre, backbone.Depths, h.channels)
	w.Array(prefix+"gain", h.gain, backbone.Depths, h.channels)
	for _, l := range h.layers {
		w.Rounded(prefix+l.name, linear.Round(l.Matrix(h.weights), levels))
		w.Vector(prefix+l.name+".bias", l.Bias(h.weights))
	}
}

// Load returns what Store added, or nil if r has failed.
func Load(r *tensors.Reader, prefix string) *Head {
	centre := r.Array(prefix+"centre", backbone.Depths, tensors.Any)
	if !r.Require(len(centre) > 0, "the box head has no channels") {
		return nil
	}
	h := &Head{layout: newLayout(len(centre) / backbone.Depths), centre: centre}
	h.gain = r.Array(prefix+"gain", backbone.Depths, h.channels)
	for _, l := range h.layers {
		matrix, bias := r.Rounded(prefix+l.name, l.In, l.Out), r.Vector(prefix+l.name+".bias", l.Out)
		if r.Err() != nil {
			return nil
		}
		h.weights = append(append(h.weights, matrix.Matrix().Data...), bias...)
	}
	return h
}

// Save writes the head as a file of its own.
func (h *Head) Save(path string) error {
	w := tensors.NewWriter(fileKind, fileVersion, struct{}{})
	h.Store(w, "")
	return w.Save(path)
}

// Open reads what Save wrote.
func Open(path string) (*Head, error) {
	f, err := modelfile.Read(path)
	if err != nil {
		return nil, err
	}
	return fromFile(path, f)
}

func fromFile(name string, f *modelfile.File) (*Head, error) {
	r, err := tensors.NewReader(name, f, fileKind, fileVersion, &struct{}{})
	if err != nil {
		return nil, err
	}
	h := Load(r, "")
	return h, r.Err()
}
