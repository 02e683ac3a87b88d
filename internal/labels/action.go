package labels

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

// Action is one step of a user's, which is done whole or not at all.
type Action struct {
	// AddClass makes a class without a box. A mark makes its own.
	AddClass string  `json:"add_class,omitempty"`
	Changes  []Edit  `json:"changes,omitempty"`
	Checks   []Check `json:"checks,omitempty"`
	// Rename merges two classes if the new name is taken, and removes the class if it is empty.
	Rename *Rename `json:"rename,omitempty"`
	// Complete names a class that has no further objects in the photos that were marked done before it was made.
	Complete string `json:"complete,omitempty"`
}

// Edit adds, replaces or removes a mark.
type Edit struct {
	Photo  string `json:"photo"`
	Before *Mark  `json:"before,omitempty"`
	After  *Mark  `json:"after,omitempty"`
}

// Check says whether all of some classes' objects in a photo have boxes.
type Check struct {
	Photo   string   `json:"photo"`
	Classes []string `json:"classes"`
	Done    bool     `json:"done"`
}

// Rename is part of an [Action].
type Rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Refusals wrap one of these.
var (
	ErrInvalid   = errors.New("that cannot be done")
	ErrOvertaken = errors.New("another tab has changed that since")
)

func invalid(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrInvalid, fmt.Errorf(format, args...))
}

// Blank returns the entry of a photo of which nothing has been said yet, or why it cannot be labelled.
type Blank func(name string) (*Photo, error)

// draft is a copy of the labels that an action changes.
type draft struct {
	*Labels
	blank Blank
}

// open returns a photo that may be changed.
func (d draft) open(name string) (p *Photo, err error) {
	if p = d.Photo(name); p != nil {
		p = p.clone()
	} else if p, err = d.blank(name); err != nil {
		return nil, invalid("%w", err)
	}
	d.Put(p)
	return p, nil
}

func (d draft) do(a Action) (err error) {
	if a.AddClass != "" {
		_, err = d.class(a.AddClass)
	}
	for i := 0; i < len(a.Changes) && err == nil; i++ {
		err = d.edit(a.Changes[i])
	}
	for i := 0; i < len(a.Checks) && err == nil; i++ {
		err = d.check(a.Checks[i])
	}
	if a.Complete != "" && err == nil {
		err = d.complete(a.Complete)
	}
	if a.Rename != nil && err == nil {
		err = d.rename(*a.Rename)
	}
	return err
}

// tidy returns a name as the readers of data sets would.
func tidy(name string) (string, error) {
	const longest = 200
	name = textfile.Name(name)
	if name == "" || utf8.RuneCountInString(name) > longest || strings.ContainsFunc(name, unicode.IsControl) {
		return "", invalid("a class needs a name of 1 to %d characters, on one line", longest)
	}
	return name, nil
}

// class makes one if need be, and returns its name.
func (d draft) class(name string) (_ string, err error) {
	if _, found := d.ClassID(name); found {
		return name, nil
	} else if name, err = tidy(name); err != nil {
		return "", err
	}
	if _, found := d.ClassID(name); !found {
		d.Classes = append(d.Classes, Class{d.freeID(), name})
	}
	return name, nil
}

func (l *Labels) freeID() int {
	id := 1
	for _, c := range l.Classes {
		id = max(id, c.ID+1)
	}
	return id
}

func (d draft) edit(e Edit) error {
	p, err := d.open(e.Photo)
	if err != nil {
		return err
	}
	var after Mark
	if e.After != nil {
		const slack = 0.02
		after = *e.After
		box, bounds := after.Box.Plain(), imaging.Box{X: -slack, Y: -slack, W: float64(p.Width) + 2*slack, H: float64(p.Height) + 2*slack}
		if !(box.W > 0 && box.H > 0 && box.Intersect(bounds).Area() >= box.Area()*(1-1e-9)) {
			return invalid("the box %v does not lie in %s, which is %dx%d", after.Box, p.Name, p.Width, p.Height)
		} else if after.Class, err = d.class(after.Class); err != nil {
			return err
		}
	}
	if e.Before != nil {
		if at := slices.Index(p.Marks, *e.Before); at >= 0 {
			p.Marks = slices.Delete(p.Marks, at, at+1)
		} else if e.After != nil && !slices.Contains(p.Marks, after) {
			return ErrOvertaken
		}
	}
	// Two tabs may be shown one match with boxes that differ a little.
	const sameIoU = 0.9
	repeats := func(m Mark) bool {
		return m == after || e.Before == nil && m.Class == after.Class && m.Rejected == after.Rejected && m.Box.Plain().IoU(after.Box.Plain()) > sameIoU
	}
	if e.After != nil && !slices.ContainsFunc(p.Marks, repeats) {
		p.Marks = append(p.Marks, after)
	}
	return nil
}

func (d draft) check(c Check) error {
	p, err := d.open(c.Photo)
	if err != nil {
		return err
	}
	for _, class := range c.Classes {
		if _, found := d.ClassID(class); !found {
			return ErrOvertaken
		}
		if p.Checked = remove(p.Checked, class); c.Done {
			p.Checked = append(p.Checked, class)
		}
	}
	return nil
}

func remove(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return other == name })
}

// Lacks reports whether a photo was marked done before there was a class.
func (p *Photo) Lacks(class string) bool {
	return len(p.Checked) > 0 && !slices.Contains(p.Checked, class)
}

func (d draft) complete(class string) (err error) {
	for i := 0; i < len(d.Photos) && err == nil; i++ {
		if p := d.Photos[i]; p.Lacks(class) {
			err = d.check(Check{p.Name, []string{class}, true})
		}
	}
	return err
}

func (d draft) rename(r Rename) (err error) {
	at := slices.Index(d.Names(), r.From)
	if at < 0 {
		return ErrOvertaken
	}
	_, merging := d.ClassID(r.To)
	if r.To != "" && !merging {
		if r.To, err = tidy(r.To); err != nil {
			return err
		}
		_, merging = d.ClassID(r.To)
	}
	if r.To == r.From {
		return nil
	}
	for i, p := range d.Photos {
		if p.mentions(r.From) || merging && p.mentions(r.To) {
			d.Photos[i] = p.renamed(r, merging)
		}
	}
	if merging || r.To == "" {
		d.dropClass(at)
	} else {
		d.Classes[at].Name = r.To
	}
	return nil
}

// renamed drops what a merge makes untrue: a box that is not of one class may be of the other, and so may an unchecked photo.
func (p *Photo) renamed(r Rename, merging bool) *Photo {
	own := p.clone()
	own.Marks = nil
	for _, m := range p.Marks {
		if m.Class == r.From {
			m.Class = r.To
		}
		if m.Class != "" && (!merging || m.Class != r.To || !m.Rejected && !slices.Contains(own.Marks, m)) {
			own.Marks = append(own.Marks, m)
		}
	}
	checked := r.To != "" && slices.Contains(p.Checked, r.From) && (!merging || slices.Contains(p.Checked, r.To))
	if own.Checked = remove(remove(own.Checked, r.From), r.To); checked {
		own.Checked = append(own.Checked, r.To)
	}
	return own
}

// dropClass also clears its id from the forecasts, since another class may take it.
func (d draft) dropClass(at int) {
	id := d.Classes[at].ID
	d.Classes = slices.Delete(d.Classes, at, at+1)
	for i, p := range d.Photos {
		if slices.Contains(p.Forecast.Classes, id) {
			d.Photos[i] = p.clone()
			d.Photos[i].Forecast = Forecast{
				slices.DeleteFunc(slices.Clone(p.Forecast.Classes), func(c int) bool { return c == id }),
				slices.DeleteFunc(slices.Clone(p.Forecast.Guesses), func(g Guess) bool { return g.Class == id }),
			}
		}
	}
}
