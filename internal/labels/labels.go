// Package labels holds what a user of `hdet label` has said, and keeps it in a COCO file.
//
// A mark has no id: it is known by its value. So an edit names what it replaces, one that is sent twice
// changes nothing more, and one that another tab has overtaken is refused.
package labels

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
)

// Box is x, y, width and height in the upright photo.
type Box [4]float64

// BoxOf rounds a box's edges to a hundredth of a pixel.
func BoxOf(b imaging.Box) Box { return detectjson.Box(b) }

// Plain returns it as the other packages take it.
func (b Box) Plain() imaging.Box { return imaging.Box{X: b[0], Y: b[1], W: b[2], H: b[3]} }

// Class has the id of its category in the file.
type Class struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
}

// Mark says that a box shows an object of a class or, if Rejected, that it does not.
// The other flags are those of a data set's objects.
type Mark struct {
	Class     string `json:"class"`
	Box       Box    `json:"box"`
	Rejected  bool   `json:"rejected,omitempty"`
	Ignore    bool   `json:"ignore,omitempty"`
	Crowd     bool   `json:"crowd,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
}

// Forecast is what the model found in a photo just before the first word on it. It serves only to test the model.
type Forecast struct {
	// Classes are the ids of those that the model looked for.
	Classes []int   `json:"category_ids"`
	Guesses []Guess `json:"guesses"`
}

// Guess is a detection in a [Forecast].
type Guess struct {
	Class int     `json:"category_id"`
	Box   Box     `json:"bbox"`
	Score float64 `json:"score"`
}

// Photo is one of which something has been said.
type Photo struct {
	// Name is its path from the folder of photos, with forward slashes, or else an absolute one.
	Name              string
	ID, Width, Height int
	Marks             []Mark
	// Checked names the classes whose objects all have boxes.
	Checked  []string
	Forecast Forecast
}

// Path returns that of its file.
func (p *Photo) Path(folder string) string {
	if filepath.IsAbs(p.Name) {
		return p.Name
	}
	return filepath.Join(folder, p.Name)
}

// Labels are never changed once they are shared.
type Labels struct {
	Classes []Class
	// Photos are in the order in which they were first labelled.
	Photos []*Photo
	places map[string]int
	lastID int // of the photos
}

// Photo returns nil for one of which nothing has been said.
func (l *Labels) Photo(name string) *Photo {
	if at, found := l.places[name]; found {
		return l.Photos[at]
	}
	return nil
}

// ClassID returns the id of a class, if there is one of that name.
func (l *Labels) ClassID(name string) (id int, found bool) {
	if at := slices.IndexFunc(l.Classes, func(c Class) bool { return c.Name == name }); at >= 0 {
		return l.Classes[at].ID, true
	}
	return 0, false
}

// Names returns those of the classes.
func (l *Labels) Names() []string {
	names := make([]string, len(l.Classes))
	for i, c := range l.Classes {
		names[i] = c.Name
	}
	return names
}

// Done reports whether a photo, which may be nil, has been checked for every class.
func (l *Labels) Done(p *Photo) bool {
	return p != nil && len(p.Checked) > 0 && len(p.Checked) == len(l.Classes)
}

// Put adds a photo or replaces its namesake, in labels that are not yet shared.
func (l *Labels) Put(p *Photo) {
	if at, found := l.places[p.Name]; found {
		l.Photos[at] = p
		return
	}
	if l.places == nil {
		l.places = map[string]int{}
	}
	if p.ID == 0 {
		p.ID = l.lastID + 1
	}
	l.places[p.Name], l.Photos, l.lastID = len(l.Photos), append(l.Photos, p), max(l.lastID, p.ID)
}

func (l *Labels) clone() *Labels {
	return &Labels{slices.Clone(l.Classes), slices.Clone(l.Photos), maps.Clone(l.places), l.lastID}
}

func (p *Photo) clone() *Photo {
	own := *p
	own.Marks, own.Checked = slices.Clone(p.Marks), slices.Clone(p.Checked)
	return &own
}

func (p *Photo) isBlank() bool { return len(p.Marks)+len(p.Checked) == 0 }

func (p *Photo) mentions(class string) bool {
	return slices.Contains(p.Checked, class) || slices.ContainsFunc(p.Marks, func(m Mark) bool { return m.Class == class })
}

// withoutBlanks leaves out the photos of which all has been taken back.
func (l *Labels) withoutBlanks() *Labels {
	if !slices.ContainsFunc(l.Photos, (*Photo).isBlank) {
		return l
	}
	kept := &Labels{Classes: l.Classes, lastID: l.lastID}
	for _, p := range l.Photos {
		if !p.isBlank() {
			kept.Put(p)
		}
	}
	return kept
}
