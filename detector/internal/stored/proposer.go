package stored

import (
	"encoding/json"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/internal/tensors"
)

// Proposer is one that stores its own part of a file.
type Proposer interface {
	candidate.Proposer
	// Kind names its [Loader].
	Kind() string
	// Store adds its tensors, whose names start with "proposer.", and returns its settings.
	Store(w *tensors.Writer) (json.RawMessage, error)
}

// A Loader reads what a [Proposer] stored, and tells r of whatever is wrong.
type Loader func(settings json.RawMessage, r *tensors.Reader) candidate.Proposer

var loaders = map[string]Loader{}

// Register names a kind of proposer. Packages call it while they are initialised.
func Register(kind string, load Loader) { loaders[kind] = load }
