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
	// Many is set where a split may have several files, each of one picture or of many.
	Many bool
	// Yields is set for a format that is read only where a folder holds no other kind:
	// its users convert it for their trainers, and leave the original beside the result.
	Yields bool
}

// Supported lists the formats, for messages.
const Supported = "hdet reads COCO, PASCAL VOC, YOLO, imglab, LabelMe XML, labelme JSON, CVAT XML, Label Studio JSON, Open Images CSV, CSV of corners, KITTI, MOT, VisDrone, WIDER FACE, Create ML, VIA, Datumaro, metadata.jsonl and instance masks, in UTF-8, Windows-1252 or UTF-16 with a byte order mark"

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
	lines := firstLines(head[:min(len(head), 1<<11)], 2)
	switch {
	case len(lines) == 0:
	case bytes.HasPrefix(head, []byte("<")):
		switch textfile.XMLRoot(head) {
		case "annotation":
			return Format{Name: "VOC or LabelMe XML", Read: Whole(ReadAnnotation), PerPicture: true}
		case "dataset":
			return Format{Name: "imglab", Read: Whole(ReadImglab)}
		case "annotations":
			return Format{Name: "CVAT XML", Read: Whole(ReadCVAT)}
		}
	case has("_via_settings", "_via_img_metadata", "shape_attributes") || has("regions") && has("filename") && has("file_attributes"):
		return Format{Name: "VIA JSON", Read: streamed(ReadVIA), Yields: true}
	case has("pid") && has("pname", "vid_list"):
		return Format{Name: "a project of VIA 3, whose layout differs from that of versions 1 and 2"}
	case datumaroCategories.Match(head):
		return Format{Name: "Datumaro JSON", Read: streamed(ReadDatumaro), Yields: true}
	case !bytes.HasPrefix(head, []byte("[")) && has("shapes", "imagePath", "imageData"):
		return Format{Name: "labelme JSON", Read: Whole(ReadLabelmeJSON), PerPicture: true}
	case bytes.HasPrefix(head, []byte("[")):
		if has("category_id") {
			return Format{Name: "COCO results"}
		}
		if has("rectanglelabels", "polygonlabels", "annotation_id", "completions") || has("annotations") && has("data", "result") {
			return Format{Name: "Label Studio JSON", Read: streamed(ReadLabelStudio)}
		}
		if has("image", "imagefilename") && has("annotations", "annotation") && (has("coordinates") || !has("id")) {
			return Format{Name: "Create ML JSON", Read: streamed(ReadCreateML), Many: true, Yields: true}
		}
	// Text in front of the "{" is for the reader to report; passing over the file would hide a split.
	case has("file_name", "coco_url", "category_id", "annotations", "categories"):
		return Format{Name: "COCO", Read: streamed(ReadCOCO)}
	case viaShapeColumn.Match(head[:min(len(head), 1<<11)]):
		return Format{Name: "VIA CSV", Read: Whole(ReadVIATable), Plain: true, Yields: true}
	case looksLikeVisDrone(firstNumberRow(head)):
		return Format{Name: "VisDrone", Read: Whole(ReadVisDrone), PerPicture: true, Plain: true, Yields: true}
	case looksLikeKITTI(lines[0]):
		return Format{Name: "KITTI", Read: Whole(ReadKITTI), PerPicture: true, Plain: true, Yields: true}
	case looksLikeWIDER(lines):
		return Format{Name: "WIDER FACE", Read: Whole(ReadWIDER), Plain: true, Yields: true}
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
		if found := recogniseNamed(path, head.Bytes()); found.Name != "" {
			return found, nil
		}
	}
	return Format{}, nil
}

// recogniseNamed is [Recognise], but for the files that only their names tell from others.
func recogniseNamed(path string, head []byte) Format {
	text := textfile.Decode(head)
	switch name := strings.ToLower(filepath.Base(path)); {
	case name == HuggingFaceFile:
		if hasKey(text, "objects") && (hasKey(text, "bbox") || hasKey(text, "bboxes")) {
			return Format{Name: "Hugging Face metadata", Read: Whole(ReadHuggingFace), Many: true, Yields: true}
		}
		return Format{}
	case name == "notes.json" && !hasKey(text, "images") && !hasKey(text, "annotations"):
		return Format{} // Label Studio's list of classes, beside its YOLO labels
	case HasExt(name, ".txt") && looksLikeTrack(firstNumberRow(text)):
		if name == "gt.txt" {
			return Format{Name: "MOT", Read: Whole(ReadMOT), Many: true, Plain: true, Yields: true}
		} else if name == "det.txt" || strings.HasPrefix(name, "gt_") && filepath.Base(filepath.Dir(path)) == "gt" {
			return Format{Name: "a detector's output or a part of the labels, in MOT's format"}
		} else if _, err := os.Stat(visDroneFrames(path)); err == nil {
			return Format{Name: "VisDrone video", Read: Whole(ReadVisDroneVideo), Many: true, Plain: true, Yields: true}
		}
	}
	return Recognise(head)
}

// HasExt reports whether a file has one of the extensions, in any letter case.
func HasExt(file string, exts ...string) bool {
	return slices.Contains(exts, strings.ToLower(filepath.Ext(file)))
}
