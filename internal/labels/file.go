package labels

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/internal/atomicfile"
)

// The file is COCO's, with LVIS's two lists for a photo that is not done. Other readers pass over the
// keys that start with hdet. A photo's file_name is its path from the file's folder.
type file struct {
	Info        info         `json:"info"`
	Licenses    [0]int       `json:"licenses"`
	Categories  []Class      `json:"categories"`
	Images      []image      `json:"images"`
	Annotations []annotation `json:"annotations"`
}

const version = 1

type info struct {
	Version int `json:"hdet_label"`
	// Photos is the path of their folder from the file's.
	Photos string `json:"hdet_photos"`
}

type image struct {
	ID         int         `json:"id"`
	FileName   string      `json:"file_name"`
	Width      int         `json:"width"`
	Height     int         `json:"height"`
	Absent     []int       `json:"neg_category_ids,omitzero"`
	Incomplete []int       `json:"not_exhaustive_category_ids,omitzero"`
	Rejected   []rejection `json:"hdet_rejected,omitempty"`
	Forecast   Forecast    `json:"hdet_forecast,omitzero"`
}

type rejection struct {
	Category int `json:"category_id"`
	Box      Box `json:"bbox"`
}

type annotation struct {
	ID        int     `json:"id"`
	Image     int     `json:"image_id"`
	Category  int     `json:"category_id"`
	Box       Box     `json:"bbox"`
	Area      float64 `json:"area"`
	Crowd     int     `json:"iscrowd"`
	Ignore    int     `json:"ignore,omitempty"`
	Truncated int     `json:"truncated,omitempty"`
}

func oneIf(set bool) int {
	if set {
		return 1
	}
	return 0
}

// relative returns the path of target from dir with forward slashes, or else, as across Windows's drives, its own.
func relative(dir, target string) string {
	if rel, err := filepath.Rel(dir, target); err == nil {
		target = rel
	}
	return filepath.ToSlash(target)
}

// Save replaces a file with the labels of a folder of photos. Both paths are absolute.
func (l *Labels) Save(to, photos string) error {
	f := file{Info: info{version, relative(filepath.Dir(to), photos)}, Categories: append([]Class{}, l.Classes...), Images: []image{}, Annotations: []annotation{}}
	ids := map[string]int{}
	for _, c := range l.Classes {
		ids[c.Name] = c.ID
	}
	for _, p := range l.Photos {
		m, boxed := image{ID: p.ID, FileName: filepath.ToSlash(p.Path(f.Info.Photos)), Width: p.Width, Height: p.Height, Forecast: p.Forecast}, []string(nil)
		for _, mark := range p.Marks {
			if mark.Rejected {
				m.Rejected = append(m.Rejected, rejection{ids[mark.Class], mark.Box})
				continue
			}
			boxed, f.Annotations = append(boxed, mark.Class), append(f.Annotations, annotation{
				len(f.Annotations) + 1, p.ID, ids[mark.Class], mark.Box, math.Round(100*mark.Box.Plain().Area()) / 100,
				oneIf(mark.Crowd), oneIf(mark.Ignore), oneIf(mark.Truncated),
			})
		}
		if !l.Done(p) {
			m.Absent, m.Incomplete = idsOf(minus(p.Checked, boxed), ids), idsOf(minus(boxed, p.Checked), ids)
		}
		f.Images = append(f.Images, m)
	}
	return atomicfile.Write(to, func(w io.Writer) error { return json.NewEncoder(w).Encode(f) })
}

func idsOf(names []string, ids map[string]int) []int {
	list := make([]int, len(names))
	for i, name := range names {
		list[i] = ids[name]
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// ErrForeign is the error of [Load] for a file or a folder that another tool wrote.
var ErrForeign = errors.New("not written by hdet label")

// Load reads what [Labels.Save] wrote. If the photos are no longer where the file says, they are taken to have moved to the given folder.
func Load(from, photos string) (*Labels, error) {
	if stat, err := os.Stat(from); err == nil && (stat.IsDir() || filepath.Ext(from) != ".json") {
		return nil, ErrForeign
	}
	text, err := os.ReadFile(from)
	if err != nil {
		return nil, err
	}
	l, folder, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	if folder = filepath.FromSlash(folder); !filepath.IsAbs(folder) {
		folder = filepath.Join(filepath.Dir(from), folder)
	}
	stayed := func(p *Photo) bool {
		_, err := os.Stat(p.Path(folder))
		return err == nil
	}
	if folder == photos || !slices.ContainsFunc(l.Photos, stayed) {
		return l, nil
	}
	renamed := &Labels{Classes: l.Classes}
	for _, p := range l.Photos {
		p.Name = relative(photos, p.Path(folder))
		renamed.Put(p)
	}
	return renamed, nil
}

// decode also returns the folder of the photos.
func decode(text []byte) (_ *Labels, photos string, _ error) {
	if !bytes.Contains(text, []byte(`"hdet_label"`)) {
		return nil, "", ErrForeign
	}
	var f file
	strict := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\uFEFF"))))
	strict.DisallowUnknownFields()
	if err := strict.Decode(&f); f.Info.Version > version {
		return nil, "", errors.New("a newer hdet wrote it")
	} else if err != nil && json.Valid(text) || err == nil && f.Info.Version == 0 {
		return nil, "", ErrForeign // another tool has added to it, and saving would lose that
	} else if err != nil {
		return nil, "", fmt.Errorf("its JSON is damaged: %w", err)
	}
	l, names, byID := &Labels{}, map[int]string{}, map[int]*Photo{}
	for _, c := range f.Categories {
		if _, taken := l.ClassID(c.Name); taken || c.Name == "" || names[c.ID] != "" {
			return nil, "", fmt.Errorf("the category %d, %q, needs an id and a name of its own", c.ID, c.Name)
		}
		l.Classes, names[c.ID] = append(l.Classes, c), c.Name
	}
	for _, m := range f.Images {
		p := &Photo{Name: relative(filepath.FromSlash(f.Info.Photos), filepath.FromSlash(m.FileName)), ID: m.ID, Width: m.Width, Height: m.Height, Forecast: m.Forecast}
		if m.ID <= 0 || byID[m.ID] != nil || l.Photo(p.Name) != nil {
			return nil, "", fmt.Errorf("the image %d, %q, needs an id and a name of its own", m.ID, m.FileName)
		}
		l.Put(p)
		byID[m.ID] = p
	}
	for _, a := range f.Annotations {
		p := byID[a.Image]
		if p == nil || names[a.Category] == "" {
			return nil, "", fmt.Errorf("the annotation %d names an image or a category that is not listed", a.ID)
		}
		p.Marks = append(p.Marks, Mark{Class: names[a.Category], Box: a.Box, Ignore: a.Ignore != 0, Crowd: a.Crowd != 0, Truncated: a.Truncated != 0})
	}
	for _, m := range f.Images {
		m.complete(byID[m.ID], l.Classes)
	}
	return l, f.Info.Photos, nil
}

// complete gives a photo that has its boxes the rest of what its image says.
func (m image) complete(p *Photo, classes []Class) {
	for _, c := range classes {
		if m.Absent == nil && m.Incomplete == nil || (slices.Contains(m.Absent, c.ID) || p.mentions(c.Name)) && !slices.Contains(m.Incomplete, c.ID) {
			p.Checked = append(p.Checked, c.Name)
		}
		for _, r := range m.Rejected {
			if r.Category == c.ID {
				p.Marks = append(p.Marks, Mark{Class: c.Name, Box: r.Box, Rejected: true})
			}
		}
	}
}
