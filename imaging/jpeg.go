package imaging

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/jpeg"
	"io"

	"github.com/hierdet/hdet/imaging/internal/smalljpeg"
)

// decodeJPEG also reads two kinds of valid file that package jpeg takes for damaged.
func decodeJPEG(first io.Reader, r source) (image.Image, error) {
	m, err := jpeg.Decode(first)
	if _, damaged := errors.AsType[jpeg.FormatError](err); !damaged {
		return m, err
	}
	data, readErr := io.ReadAll(rewound(r))
	if readErr != nil {
		return nil, readErr
	}
	if errors.Is(err, jpeg.FormatError("uninitialized Huffman table")) {
		return jpeg.Decode(io.MultiReader(bytes.NewReader(data[:2]), bytes.NewReader(usualHuffmanTables()), bytes.NewReader(data[2:])))
	}
	if o := outlineJPEG(data); o.ended && o.scans > 1 {
		if m := decodeLumaApart(data); m != nil {
			return m, nil
		}
	}
	return nil, err
}

// usualHuffmanTables returns the segment of T.81, annex K, which Motion JPEG frames leave out and package jpeg always writes.
func usualHuffmanTables() []byte {
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes all
	marker := []byte{0xff, 0xc4}
	_, tables, _ := bytes.Cut(file.Bytes(), marker)
	return append(marker, tables[:binary.BigEndian.Uint16(tables)]...)
}

// decodeLumaApart reads a file that has subsampled colour, several scans and restart markers, or returns nil.
func decodeLumaApart(data []byte) image.Image {
	luma, rest := smalljpeg.SplitLuma(data)
	first, firstErr := jpeg.Decode(bytes.NewReader(luma))
	second, secondErr := jpeg.Decode(bytes.NewReader(rest))
	grey, isGrey := first.(*image.Gray)
	colour, isColour := second.(*image.YCbCr)
	if firstErr != nil || secondErr != nil || !isGrey || !isColour {
		return nil
	}
	colour.Y, colour.YStride = grey.Pix, grey.Stride
	return colour
}
