package toy

import (
	"os"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// SaveOriented writes a JPEG file with an EXIF orientation, which says how its pixels are to be turned.
func SaveOriented(stored *imaging.Image, path string, orientation int) {
	Check(stored.Save(path))
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(orientation)) + "\x00\x00\x00\x00\x00\x00"
	Check(os.WriteFile(path, slices.Insert(Must(os.ReadFile(path)), 2, append([]byte{0xff, 0xe1, 0, byte(len(exif) + 2)}, exif...)...), 0o666))
}
