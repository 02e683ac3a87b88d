package detector

import "github.com/hierdet/hdet/internal/modelfile"

// Decode is [Load] for a file's content, such as an embedded one. name stands for it in messages.
func Decode(name string, data []byte) (*Model, error) {
	f, err := modelfile.Decode(name, data)
	if err != nil {
		return nil, err
	}
	return fromFile(name, f)
}
