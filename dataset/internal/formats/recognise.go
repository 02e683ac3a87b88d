package formats

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/matfile"
	"github.com/hierdet/hdet/internal/textfile"
)

// A Format is a kind of label file.
type Format struct {
	Name string
	// Read is nil for a format that is recognised only to be named in a message.
	Read func(file string) (*Sheet, error)
	// PerPicture is set where each picture has a file of its own.
	PerPicture bool
	// Plain is set for plain text, which scripts often derive from another format and leave beside it.
	Plain bool
}

// Supported lists the formats, for messages.
const Supported = "hdet reads COCO, PASCAL VOC, YOLO, imglab, LabelMe XML, labelme JSON, CVAT XML, Label Studio JSON, Open Images CSV and CSV of corners, in UTF-8, Windows-1252 or UTF-16 with a byte order mark"

// Whole adapts a reader that takes a file's text at once.
func Whole(read func(file string, text []byte) (*Sheet, error)) func(string) (*Sheet, error) {
	return func(file string) (*Sheet, error) {
		text, err := textfile.Read(file)
		if err != nil {
			return nil, err
		}
		return read(file, text)
	}
}

// streamed adapts a reader that walks JSON.
func streamed(read func(file string, j *textfile.JSON) (*Sheet, error)) func(string) (*Sheet, error) {
	return func(file string) (s *Sheet, err error) {
		err = textfile.WalkJSON(file, func(j *textfile.JSON) (err error) {
			s, err = read(file, j)
			return err
		})
		return s, err
	}
}

// Recognise names the format of a file from its first bytes. The zero format means
// that it is no label file.
func Recognise(head []byte) Format {
	if matfile.Recognise(head) {
		return SUN09()
	}
	head = bytes.TrimSpace(textfile.Decode(head))
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return hasKey(head, key) })
	}
	switch {
	case bytes.HasPrefix(head, []byte("<")):
		switch textfile.XMLRoot(head) {
		case "annotation":
			return Format{Name: "VOC or LabelMe XML", Read: Whole(ReadAnnotation), PerPicture: true}
		case "dataset":
			return Format{Name: "imglab", Read: Whole(ReadImglab)}
		case "annotations":
			return Format{Name: "CVAT XML", Read: Whole(ReadCVAT)}
		}
	case !bytes.HasPrefix(head, []byte("[")) && has("shapes", "imagePath", "imageData"):
		return Format{Name: "labelme JSON", Read: Whole(ReadLabelmeJSON), PerPicture: true}
	case bytes.HasPrefix(head, []byte("[")):
		if has("category_id") {
			return Format{Name: "COCO results"}
		}
		if has("rectanglelabels", "polygonlabels", "annotation_id", "completions") || has("annotations") && has("data", "result") {
			return Format{Name: "Label Studio JSON", Read: streamed(ReadLabelStudio)}
		}
	// Text in front of the "{" is for the reader to report; passing over the file would hide a split.
	case has("file_name", "coco_url", "category_id", "annotations", "categories"):
		return Format{Name: "COCO", Read: streamed(ReadCOCO)}
	case looksLikeYOLO(head):
		return YOLO()
	case looksLikeTable(head):
		return Format{Name: "CSV", Read: Whole(ReadTable), Plain: true}
	}
	return Format{}
}

// hasKey reports whether key occurs in JSON text as a key, and not only as a value
// such as a class's name.
func hasKey(text []byte, key string) bool {
	for {
		var found bool
		if _, text, found = bytes.Cut(text, []byte(`"`+key+`"`)); !found {
			return false
		}
		if bytes.HasPrefix(bytes.TrimLeft(text, " \t\n"), []byte(":")) {
			return true
		}
	}
}

// RecogniseFile is [Recognise] for a file.
func RecogniseFile(path string) (Format, error) {
	f, err := os.Open(path)
	if err != nil {
		return Format{}, err
	}
	defer f.Close()
	// Nearly every file shows its kind at once; a long preamble gets a second look.
	looks := []int64{1 << 11, 1 << 20}
	if HasExt(path, ".txt") {
		looks = looks[:1]
	}
	var head bytes.Buffer
	for _, more := range looks {
		if _, err := head.ReadFrom(io.LimitReader(f, more)); err != nil {
			return Format{}, err
		}
		if found := Recognise(head.Bytes()); found.Name != "" {
			return found, nil
		}
	}
	return Format{}, nil
}

// HasExt reports whether a file has one of the extensions, in any letter case.
func HasExt(file string, exts ...string) bool {
	return slices.Contains(exts, strings.ToLower(filepath.Ext(file)))
}
