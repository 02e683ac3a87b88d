package embedding

import (
	_ "embed" // for the prior
	"sync"

	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/tensors"
	"github.com/hierdet/hdet/internal/transductive"
)

const priorKind, priorVersion = "similarity-prior", 1

// Prior says what varies within a class, for photos' vectors and for regions' mean cells.
type Prior struct{ Photos, Regions transductive.Space }

//go:embed prior.hdet
var priorFile []byte

var builtIn = sync.OnceValues(func() (Prior, error) {
	const name = "the built-in prior"
	f, err := modelfile.Decode(name, priorFile)
	if err != nil {
		return Prior{}, err
	}
	r, err := tensors.NewReader(name, f, priorKind, priorVersion, &struct{}{})
	if err != nil {
		return Prior{}, err
	}
	p := Prior{transductive.RestoreSpace(r, "photos", Len), transductive.RestoreSpace(r, "regions", Len)}
	return p, r.Err()
})

// BuiltIn returns the prior that hdet ships.
func BuiltIn() (Prior, error) { return builtIn() }

// Save writes the prior as [BuiltIn] reads it.
func (p Prior) Save(path string) error {
	w := tensors.NewWriter(priorKind, priorVersion, struct{}{})
	p.Photos.Store(w, "photos")
	p.Regions.Store(w, "regions")
	return w.Save(path)
}
