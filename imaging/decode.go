package imaging

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/bep/imagemeta"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// maxPixels is the size of the largest picture that is decoded.
const maxPixels = 250_000_000

// Header is what a file says of its picture before the pixels.
type Header struct {
	// Width and Height are those of the upright picture.
	Width, Height int
	// Orientation is the EXIF orientation, from 1 (stored upright) to 8. From 5
	// on, the stored picture is Height wide and Width high.
	Orientation int
	// CutShort marks a JPEG file whose end is missing.
	CutShort bool
}

// Load reads a JPEG, PNG, GIF, BMP, TIFF or WebP file, recognised by its content,
// and turns it upright as its EXIF orientation says. [FromImage] gives the rules
// for colours. A picture of more than 250 megapixels is refused before memory is
// allocated for it. A JPEG file that is cut short gives what it still holds, with
// the rest grey and marked in [Image.Lost]. Errors are one line that starts with the path.
//
// With the build tag opencv, OpenCV decodes JPEG 2000, PPM and PGM, and the kinds of
// the other formats that Go refuses, such as arithmetic-coded JPEG.
func Load(path string) (*Image, error) {
	return fromFile(path, func(r source) (*Image, error) { return decode(r, true) })
}

// LoadStored is [Load] without regard to the EXIF orientation.
func LoadStored(path string) (*Image, error) {
	return fromFile(path, func(r source) (*Image, error) { return decode(r, false) })
}

// Decode is [Load] for a file's content.
func Decode(data []byte) (*Image, error) {
	return decode(bytes.NewReader(data), true)
}

// LoadHeader returns the size that [Load] would give, without decoding pixels.
func LoadHeader(path string) (Header, error) {
	return fromFile(path, func(r source) (Header, error) {
		c, h, err := readHeader(r)
		h.CutShort = err == nil && c.name == "JPEG" && jpegCutShort(r)
		return h, err
	})
}

// source is a file or its content.
type source interface {
	io.ReaderAt
	Size() int64
}

func rewound(r source) *io.SectionReader {
	return io.NewSectionReader(r, 0, r.Size())
}

func fromFile[T *Image | Header](path string, read func(source) (T, error)) (result T, err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	info, err := os.Stat(path)
	if err != nil {
		return result, err
	}
	if !info.Mode().IsRegular() {
		return result, errors.New("not a regular file")
	}
	f, err := os.Open(path)
	if err != nil {
		return result, err
	}
	defer f.Close()
	return read(io.NewSectionReader(f, 0, info.Size()))
}

type codec struct {
	name   string
	config func(io.Reader) (image.Config, error)
	decode func(io.Reader) (image.Image, error)
	exif   imagemeta.ImageFormat // zero where the format has no EXIF
}

// ErrVideo is wrapped by the error for a file that holds a video; package video reads those.
var ErrVideo = errors.New("a video, not a picture; extract its frames, for example with `ffmpeg -i IN frame%05d.jpg`")

// recognise picks the codec from a file's first bytes.
func recognise(head string, r source) (codec, error) {
	at := func(offset int, magics ...string) bool {
		for _, magic := range magics {
			if len(head) >= offset && strings.HasPrefix(head[offset:], magic) {
				return true
			}
		}
		return false
	}
	with := func(decode func(io.Reader, source) (image.Image, error)) func(io.Reader) (image.Image, error) {
		return func(from io.Reader) (image.Image, error) { return decode(from, r) }
	}
	unsupported := func(name, tool string) (codec, error) {
		return codec{}, fmt.Errorf("%s pictures cannot be read; convert it to JPEG or PNG, for example with %s", name, tool)
	}
	foreign := func(name, tool string) (codec, error) {
		if hasOpenCV {
			return foreignCodec(name, r), nil
		}
		return unsupported(name, tool)
	}
	switch {
	case head == "":
		return codec{}, errors.New("the file is empty")
	case at(0, "\xff\xd8"):
		return codec{"JPEG", jpeg.DecodeConfig, with(decodeJPEG), imagemeta.JPEG}, nil
	case at(0, "\x89PNG"):
		return codec{"PNG", png.DecodeConfig, png.Decode, imagemeta.PNG}, nil
	case at(0, "GIF8"):
		return codec{"GIF", gif.DecodeConfig, gif.Decode, 0}, nil
	case at(0, "BM"):
		return codec{"BMP", bmp.DecodeConfig, bmp.Decode, 0}, nil
	case at(0, "II*\x00", "MM\x00*"):
		return codec{"TIFF", tiff.DecodeConfig, with(decodeTIFF), imagemeta.TIFF}, nil
	case at(0, "RIFF") && at(8, "WEBP"):
		return codec{"WebP", webp.DecodeConfig, with(decodeWebP), imagemeta.WebP}, nil
	case at(4, "ftypavi"):
		return unsupported("AVIF", "`avifdec IN OUT.jpg`")
	case at(4, "ftyphei", "ftyphev", "ftypmif1", "ftypmsf1"):
		return unsupported("HEIC", "`heif-convert IN OUT.jpg` or, on macOS, `sips -s format jpeg IN --out OUT.jpg`")
	case at(0, "\xff\x0a") || at(4, "JXL "):
		return unsupported("JPEG XL", "`djxl IN OUT.jpg`")
	case at(0, jpeg2000Stream) || at(4, "jP  "):
		return foreign("JPEG 2000", "`magick IN OUT.jpg`")
	case at(0, "P1\n", "P2\n", "P3\n", "P4\n", "P5\n", "P6\n", "P5 ", "P6 "):
		return foreign("PPM and PGM", "`magick IN OUT.png`")
	case at(4, "ftyp") || at(8, "AVI ") || at(0, "\x1a\x45\xdf\xa3"):
		return codec{}, ErrVideo
	case at(0, "version https://git-lfs"):
		return codec{}, errors.New("a Git LFS pointer, not a picture; run `git lfs pull`")
	}
	return codec{}, errors.New("not a JPEG, PNG, GIF, BMP, TIFF or WebP picture")
}

// reader starts r again. TIFF wants random access; the others want a buffer.
func (c codec) reader(r source) io.Reader {
	if c.exif == imagemeta.TIFF {
		return rewound(r)
	}
	return bufio.NewReader(rewound(r))
}

// explain tells a valid file that is not supported from a damaged one.
func (c codec) explain(err error) error {
	switch {
	case isUnsupported(err):
		return fmt.Errorf("a kind of %s that cannot be read (%w); save it again, for example with `magick IN OUT.png`", c.name, err)
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, jpeg.FormatError("short Huffman data")) || errors.Is(err, png.FormatError("not enough pixel data")):
		return fmt.Errorf("the %s file is cut short; copy or download it again", c.name)
	}
	return fmt.Errorf("damaged %s file: %w", c.name, err)
}

// survive turns a decoder's panic on a malformed file into an error.
func survive(err *error) {
	if r := recover(); r != nil {
		*err = fmt.Errorf("damaged picture: %v", r)
	}
}

func readHeader(r source) (c codec, h Header, err error) {
	defer survive(&err)
	var head [32]byte
	n, err := r.ReadAt(head[:], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return c, h, err
	}
	if c, err = recognise(string(head[:n]), r); err != nil {
		return c, h, err
	}
	if hasOpenCV {
		c = c.withFallback(r)
	}
	config, err := c.config(c.reader(r))
	if err != nil {
		return c, h, c.explain(err)
	}
	if config.Width <= 0 || config.Height <= 0 {
		return c, h, fmt.Errorf("the %s file has no pixels", c.name)
	}
	if config.Width > maxPixels/config.Height {
		return c, h, fmt.Errorf("%d x %d pixels is over the limit of 250 megapixels; scale it down or cut it into tiles", config.Width, config.Height)
	}
	h = Header{Width: config.Width, Height: config.Height, Orientation: readOrientation(r, c.exif)}
	if h.Orientation >= 5 {
		h.Width, h.Height = h.Height, h.Width
	}
	return c, h, nil
}

func decode(r source, upright bool) (m *Image, err error) {
	defer survive(&err)
	c, h, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	orientation := 1
	if upright {
		orientation = h.Orientation
	}
	decoded, err := c.decode(c.reader(r))
	if err != nil {
		if m = c.salvage(r); m == nil {
			return nil, c.explain(err)
		}
		return m.orient(orientation), nil
	}
	declared := image.Rect(0, 0, h.Width, h.Height)
	if h.Orientation >= 5 {
		declared = image.Rect(0, 0, h.Height, h.Width)
	}
	if got := decoded.Bounds(); got != declared {
		if c.name != "GIF" || got.Empty() {
			return nil, fmt.Errorf("damaged %s file: it declares %d x %d pixels and holds %d x %d", c.name, declared.Dx(), declared.Dy(), got.Dx(), got.Dy())
		}
		// A GIF's first frame may cover only a part of its screen; the rest is transparent.
		screen := image.NewRGBA(declared)
		draw.Draw(screen, got, decoded, got.Min, draw.Src)
		decoded = screen
	}
	return FromImage(decoded).orient(orientation), nil
}

// salvage returns what a file that could not be decoded still shows, or nil.
func (c codec) salvage(r source) *Image {
	if c.name != "JPEG" {
		return nil
	}
	data, err := io.ReadAll(rewound(r))
	if err != nil {
		return nil
	}
	return salvageJPEG(data)
}
