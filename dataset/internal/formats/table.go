package formats

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// columns says where a table keeps each thing, from 1; 0 means nowhere.
type columns struct {
	separator     rune
	firstLine     int // of the boxes
	file, class   int
	box           [4]int // two corners, or a corner and a size
	sized         bool   // the latter
	width, height int    // of the picture
	crowd, ignore int
	truncated     [2]int
	openImages    bool
}

// TableHeader describes what a table needs, for messages.
const TableHeader = "a header such as filename,class,xmin,ymin,xmax,ymax"

// titleRows is how far down a table's header may be.
const titleRows = 30

var errEnough = errors.New("enough rows were seen")

func looksLikeTable(head []byte) bool {
	_, found := findColumns(head)
	return found
}

// findColumns finds a header, or else a first row whose cells show what they are.
func findColumns(text []byte) (c columns, found bool) {
	for _, separator := range textfile.Separators {
		rows := 0
		// A wrong separator may make the table look broken, and then the next is tried.
		_ = textfile.Rows("", text[:min(len(text), 1<<16)], separator, func(line int, cells []string) error {
			if c, found = namedColumns(cells); found {
				line++
			} else {
				c, found = bareColumns(cells)
			}
			if c.separator, c.firstLine, rows = separator, line, rows+1; found || rows == titleRows {
				return errEnough
			}
			return nil
		})
		if found {
			break
		}
	}
	return c, found
}

func namedColumns(header []string) (c columns, found bool) {
	at := map[string]int{}
	for i, cell := range slices.Backward(header) {
		at[strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, cell)] = i + 1
	}
	first := func(names ...string) (column int) {
		for _, name := range names {
			column = cmp.Or(column, at[name])
		}
		return column
	}
	c = columns{
		file:  first("filename", "file", "imagepath", "path", "filepath", "imagename", "image", "imageid", "frame"),
		class: first("class", "classname", "labelname", "label", "category", "name"),
		box:   [4]int{first("xmin", "x1", "left", "xtl"), first("ymin", "y1", "top", "ytl"), first("xmax", "x2", "right", "xbr"), first("ymax", "y2", "bottom", "ybr")},
		width: first("imagewidth", "width"), height: first("imageheight", "height"),
		crowd: first("isgroupof", "iscrowd"), ignore: first("difficult", "ignore"),
		truncated:  [2]int{first("istruncated", "truncated"), first("isoccluded", "occluded")},
		openImages: at["imageid"] > 0 && at["labelname"] > 0,
	}
	// A bare "x" is the centre in some tools and the corner in others, so it is not taken for either.
	if c.sized = c.box[2] == 0 && c.box[3] == 0; c.sized {
		c.box = [4]int{cmp.Or(c.box[0], at["bboxx"]), cmp.Or(c.box[1], at["bboxy"]), first("bboxwidth", "w", "width"), first("bboxheight", "h", "height")}
		c.width, c.height = at["imagewidth"], at["imageheight"]
	}
	return c, c.file > 0 && c.class > 0 && !slices.Contains(c.box[:], 0)
}

// bareColumns knows two orders without a header: file, corners, class; and file, class, corners.
func bareColumns(row []string) (c columns, found bool) {
	if len(row) != 6 || !filetree.IsPicture(row[0]) {
		return c, false
	}
	numeric := func(cells ...string) bool {
		return !slices.ContainsFunc(cells, func(cell string) bool { _, err := fraction(cell); return err != nil })
	}
	switch {
	case numeric(row[1:5]...) && !numeric(row[5]):
		return columns{file: 1, box: [4]int{2, 3, 4, 5}, class: 6}, true
	case numeric(row[2:]...) && !numeric(row[1]):
		return columns{file: 1, class: 2, box: [4]int{3, 4, 5, 6}}, true
	}
	return c, false
}

// ReadTable reads a table with a row for each box. A row with a file and nothing else marks background.
func ReadTable(file string, text []byte) (*Sheet, error) {
	c, found := findColumns(text)
	if !found {
		return nil, Flaw(file, 0, "the table lacks %s", TableHeader)
	}
	s, number := &Sheet{Format: "csv", Partial: true}, coordinate
	if c.openImages {
		s.Format, number = "open-images", fraction
	}
	byRef, largest, width := map[string]int{}, 0.0, 0
	err := textfile.Rows(file, text, c.separator, func(line int, cells []string) error {
		if line < c.firstLine {
			width = len(cells)
			// Above a table without a header, a picture with no box is data and not a title.
			if c.file != 1 || !filetree.IsPicture(cells[0]) || width != 6 {
				return nil
			}
		}
		cell := func(column int) string {
			if column == 0 || column > len(cells) {
				return ""
			}
			return cells[column-1]
		}
		width = cmp.Or(width, len(cells))
		if extra := cells[min(max(width, 6), len(cells)):]; strings.Join(extra, "") != "" {
			return Flaw(file, line, "the row has %d cells and the table %d columns; put quotes around a name or a number that holds %q", len(cells), width, c.separator)
		}
		if _, header := namedColumnsIfWordy(cells, cell(c.box[0])); header {
			return nil // tables that were joined keep their headers
		}
		ref := cell(c.file)
		if ref == "" {
			return Flaw(file, line, "the row names no picture")
		}
		at, known := byRef[ref]
		if !known {
			at, byRef[ref] = len(s.Records), len(s.Records)
			s.Records = append(s.Records, Record{File: file, Line: line, Ref: ref, Width: declaredSize(cell(c.width)), Height: declaredSize(cell(c.height))})
		}
		if cell(c.box[0])+cell(c.box[1])+cell(c.box[2])+cell(c.box[3])+cell(c.class) == "" {
			return nil
		}
		var v [4]float64
		for i, column := range c.box {
			var err error
			if v[i], err = number(cell(column)); err != nil {
				return Flaw(file, line, "column %d: %w", column, err)
			}
			if largest = max(largest, v[i]); c.openImages && v[i] > maxFraction {
				return Flaw(file, line, "%w", notAFraction(v[i], "Open Images"))
			}
		}
		l := Label{Class: textfile.Name(cell(c.class)), Line: line, Object: Object{Box: hull(v[:])}}
		if c.sized {
			l.Box = imaging.Box{X: v[0], Y: v[1], W: v[2], H: v[3]}
		}
		flag := func(column int) bool { return cell(column) != "-1" && isSet(cell(column)) } // -1 is "not known"
		l.Crowd, l.Ignore, l.Truncated = flag(c.crowd), flag(c.crowd) || flag(c.ignore), flag(c.truncated[0]) || flag(c.truncated[1])
		s.add(&s.Records[at], l)
		return nil
	})
	if err != nil {
		return nil, err
	}
	fractions := c.openImages || largest > 0 && largest <= 1
	if fractions && !c.openImages {
		s.note(file, 0, "read as fractions of the picture", "no coordinate is above 1")
	}
	for i := range s.Records {
		s.Records[i].Fractions = fractions
	}
	if c.openImages {
		err = cmp.Or(s.checkOpenImages(file), s.nameOpenImagesClasses(file))
	}
	return s, err
}

// namedColumnsIfWordy is namedColumns for a row that has a word where a coordinate belongs.
func namedColumnsIfWordy(cells []string, coordinate string) (columns, bool) {
	if coordinate == "" || !unicode.IsLetter(rune(coordinate[0])) {
		return columns{}, false
	}
	return namedColumns(cells)
}
