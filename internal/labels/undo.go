package labels

import (
	"cmp"
	"slices"
)

// step is what one action changed. Undoing it takes back that alone, whatever has been done since.
type step struct {
	// renamed is set if a class got a new name, and nothing else happened.
	renamed        *Rename
	added, dropped []Class
	photos         []photoStep
}

// photoStep has a photo's two states, of which neither is nil.
type photoStep struct{ before, after *Photo }

// minus returns the elements of a that b lacks.
func minus[T comparable](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(x T) bool { return slices.Contains(b, x) })
}

// between takes after with its blank photos.
func between(before, after *Labels) step {
	s := step{added: minus(after.Classes, before.Classes), dropped: minus(before.Classes, after.Classes)}
	if len(s.added) == 1 && len(s.dropped) == 1 && s.added[0].ID == s.dropped[0].ID {
		return step{renamed: &Rename{s.dropped[0].Name, s.added[0].Name}}
	}
	for _, p := range after.Photos {
		if old := before.Photo(p.Name); old != p {
			s.photos = append(s.photos, photoStep{cmp.Or(old, &Photo{}), p})
		}
	}
	return s
}

func (d draft) undo(s step) error {
	if r := s.renamed; r != nil {
		if _, taken := d.ClassID(r.From); taken {
			return ErrOvertaken
		}
		return d.rename(Rename{r.To, r.From})
	}
	for _, c := range s.dropped {
		if _, found := d.ClassID(c.Name); found {
			continue
		} else if slices.ContainsFunc(d.Classes, func(other Class) bool { return other.ID == c.ID }) {
			c.ID = d.freeID()
		}
		at := slices.IndexFunc(append(slices.Clone(d.Classes), Class{ID: c.ID + 1}), func(other Class) bool { return other.ID > c.ID })
		d.Classes = slices.Insert(d.Classes, at, c)
	}
	for _, p := range s.photos {
		if err := d.undoPhoto(p); err != nil {
			return err
		}
	}
	for _, c := range s.added {
		if at := slices.Index(d.Classes, c); at >= 0 && !slices.ContainsFunc(d.Photos, func(p *Photo) bool { return p.mentions(c.Name) }) {
			d.dropClass(at)
		}
	}
	return nil
}

func (d draft) undoPhoto(s photoStep) error {
	p := s.after.clone()
	if now := d.Photo(p.Name); now != nil {
		p = now.clone()
	} else {
		p.Marks, p.Checked = nil, nil
	}
	d.Put(p)
	added, removed := minus(s.after.Marks, s.before.Marks), minus(s.before.Marks, s.after.Marks)
	if len(minus(added, p.Marks)) > 0 {
		return ErrOvertaken
	}
	p.Marks = append(minus(p.Marks, added), minus(removed, p.Marks)...)
	unchecked := minus(s.before.Checked, s.after.Checked)
	p.Checked = append(minus(p.Checked, minus(s.after.Checked, s.before.Checked)), minus(unchecked, p.Checked)...)
	for _, m := range removed {
		unchecked = append(unchecked, m.Class)
	}
	if len(minus(unchecked, d.Names())) > 0 {
		return ErrOvertaken
	}
	return nil
}
