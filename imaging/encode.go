package imaging

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"image/png"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/atomicfile"
)

// Save writes m as PNG or as JPEG of quality 92, according to the path's
// extension: .png, .jpg or .jpeg. The file appears whole or not at all.
func (m *Image) Save(path string) error {
	var (
		encoded bytes.Buffer
		err     error
	)
	switch strings.ToLower(filepath.Ext(path)) {
	case ".png":
		err = png.Encode(&encoded, m.ToImage())
	case ".jpg", ".jpeg":
		err = jpeg.Encode(&encoded, m.ToImage(), &jpeg.Options{Quality: 92})
	default:
		return fmt.Errorf("%s: pictures are saved as .png or .jpg", path)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return atomicfile.WriteBytes(path, encoded.Bytes())
}
