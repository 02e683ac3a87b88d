package dataset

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

// A format is a kind of label file.
type format struct {
	name string
	// read is nil for a format that is recognised only to be named in a message.
	read func(file string) (*sheet, error)
	// perPicture is set where each picture has a file of its own.
	perPicture bool
	// plain is set for plain text, which scripts often derive from another format and leave beside it.
	plain bool
}

const formatsRead = "hdet reads COCO, PASCAL VOC, YOLO, imglab, LabelMe XML, labelme JSON, CVAT XML, Label Studio JSON, Open Images CSV and CSV of corners"

// whole adapts a reader that takes a file's text at once.
func whole(read func(file string, text []byte) (*sheet, error)) func(string) (*sheet, error) {
	return func(file string) (*sheet, error) {
		text, err := textfile.Read(file)
		if err != nil {
			return nil, err
		}
		return read(file, text)
	}
}

// streamed adapts a reader that walks JSON.
func streamed(read func(file string, j *textfile.JSON) (*sheet, error)) func(string) (*sheet, error) {
	return func(file string) (s *sheet, err error) {
		err = textfile.WalkJSON(file, func(j *textfile.JSON) (err error) {
			s, err = read(file, j)
			return err
		})
		return s, err
	}
}

// recognise names the format of a file from its first bytes. The zero format means
// that it is no label file.
func recognise(head []byte) format {
	if matfile.Recognise(head) {
		return format{name: "SUN09", read: readSUN09}
	}
	head = bytes.TrimSpace(textfile.Decode(head))
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return hasKey(head, key) })
	}
	switch {
	case bytes.HasPrefix(head, []byte("<")):
		switch textfile.XMLRoot(head) {
		case "annotation":
			return format{name: "VOC or LabelMe XML", read: whole(readAnnotation), perPicture: true}
		case "dataset":
			return format{name: "imglab", read: whole(readImglab)}
		case "annotations":
			return format{name: "CVAT XML", read: whole(readCVAT)}
		}
	case !bytes.HasPrefix(head, []byte("[")) && has("shapes", "imagePath", "imageData"):
		return format{name: "labelme JSON", read: whole(readLabelmeJSON), perPicture: true}
	case bytes.HasPrefix(head, []byte("[")):
		if has("category_id") {
			return format{name: "COCO results"}
		}
		if has("rectanglelabels", "polygonlabels", "annotation_id", "completions") || has("annotations") && has("data", "result") {
			return format{name: "Label Studio JSON", read: streamed(readLabelStudio)}
		}
	// Text in front of the "{" is for the reader to report; passing over the file would hide a split.
	case has("file_name", "coco_url", "category_id", "annotations", "categories"):
		return format{name: "COCO", read: streamed(readCOCO)}
	case looksLikeYOLO(head):
		return yoloFormat()
	case looksLikeTable(head):
		return format{name: "CSV", read: whole(readTable), plain: true}
	}
	return format{}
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

func recogniseFile(path string) (format, error) {
	f, err := os.Open(path)
	if err != nil {
		return format{}, err
	}
	defer f.Close()
	// Nearly every file shows its kind at once; a long preamble gets a second look.
	looks := []int64{1 << 11, 1 << 20}
	if hasExt(path, ".txt") {
		looks = looks[:1]
	}
	var head bytes.Buffer
	for _, more := range looks {
		if _, err := head.ReadFrom(io.LimitReader(f, more)); err != nil {
			return format{}, err
		}
		if found := recognise(head.Bytes()); found.name != "" {
			return found, nil
		}
	}
	return format{}, nil
}

// hasExt reports whether a file has one of the extensions, in any letter case.
func hasExt(file string, exts ...string) bool {
	return slices.Contains(exts, strings.ToLower(filepath.Ext(file)))
}
