// Package modelfile is the one container for everything that hdet stores.
//
// A file is a safetensors file, whose header's "__metadata__" holds strings:
//
//	format    "hdet"
//	kind      what the file is, such as "detector"
//	version   of that kind's layout, from 1
//	classes   JSON list of names
//	groups    JSON list of lists of names
//	settings  JSON, defined by the kind
//	checksum  SHA-256, in hexadecimal, of the whole file with these 64 digits set to "0"
//	parts     in a file that can be read in part, a JSON object: the CRC-32C of each tensor's
//	          bytes by its name, and under "" that of the kind, version, classes, groups and settings
//
// Keys and tensors are written in a fixed order, floats first so that they are
// aligned. The same content therefore gives the same bytes.
package modelfile

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hierdet/hdet/internal/safetensors"
)

const (
	formatName = "hdet"
	maxClasses = 20_000

	// checksumPrefix starts every header, which puts the checksum at a fixed offset.
	checksumPrefix = `{"` + safetensors.MetadataKey + `":{"checksum":"`
	checksumStart  = 8 + len(checksumPrefix)
	checksumEnd    = checksumStart + 2*sha256.Size
)

// File is the content of a stored file.
type File struct {
	Kind     string
	Version  int
	Classes  []string
	Groups   [][]string
	Settings json.RawMessage
	// Floats and Bytes hold the tensors by name. A name is in only one of them.
	Floats map[string]Tensor[float32]
	Bytes  map[string]Tensor[uint8]
	// InParts has the file written so that [ReadParts] can check each tensor alone.
	InParts bool

	name string // where it was read from, for messages
}

// Tensor is a row-major array. The product of Shape is len(Data).
type Tensor[T float32 | uint8] struct {
	Shape []int
	Data  []T
}

// Expect fails unless f is of the given kind and of a version up to newestVersion.
// The error starts with the name that f was read from.
func (f *File) Expect(kind string, newestVersion int) error {
	prefix := ""
	if f.name != "" {
		prefix = f.name + ": "
	}
	if f.Kind != kind {
		return fmt.Errorf("%sthe file is of kind %q, but one of kind %q is needed", prefix, f.Kind, kind)
	}
	if f.Version > newestVersion {
		return fmt.Errorf("%sthe file has format version %d, and this hdet reads up to %d; install a newer hdet", prefix, f.Version, newestVersion)
	}
	return nil
}

type metadata struct {
	Checksum string `json:"checksum"`
	Format   string `json:"format"`
	Kind     string `json:"kind"`
	Version  int    `json:"version,string"`
	Classes  string `json:"classes"`
	Groups   string `json:"groups"`
	Settings string `json:"settings"`
	Parts    string `json:"parts,omitempty"`
}

func blankChecksum() string {
	return strings.Repeat("0", checksumEnd-checksumStart)
}

func checksum(file []byte, rest ...[]byte) string {
	h := sha256.New()
	h.Write(file[:checksumStart])
	h.Write([]byte(blankChecksum()))
	h.Write(file[checksumEnd:])
	for _, piece := range rest {
		h.Write(piece)
	}
	return hex.EncodeToString(h.Sum(nil))
}
