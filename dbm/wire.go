package dbm

import "github.com/hierdet/hdet/dbm/internal/machine"

// wireSettings is the JSON of a machine's file. The tags are the file format.
type wireSettings struct {
	History machine.WireHistory `json:"history"`
	Tags    []string            `json:"tags,omitempty"`
	Shape   [3]int              `json:"shape,omitzero"`
}
