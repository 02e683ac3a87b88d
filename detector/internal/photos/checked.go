package photos

import "slices"

// leastChecked is the number of photos from which a group needs negatives.
const leastChecked = 10

// IsChecked reports whether all of the photo's objects of a class have boxes.
func (p *Photo) IsChecked(class int) bool { return !p.Partly || slices.Contains(p.Checked, class) }

// GivesNegatives reports whether what lies away from a photo's boxes is background for a group.
func (s *Set) GivesNegatives(p *Photo, group int) bool {
	if !p.Partly {
		return true
	}
	checked := 0
	for _, c := range p.Checked {
		if class := &s.Classes[c]; class.Group == group {
			if checked++; checked >= class.Quorum {
				return true
			}
		}
	}
	return false
}

// setQuorums asks that a photo be checked for all classes of a group. Where too few photos are, it
// asks for as many classes as leave enough photos, since without negatives nothing is learned.
func (s *Set) setQuorums() {
	if !slices.ContainsFunc(s.Photos, func(p Photo) bool { return p.Partly }) {
		return
	}
	whole, byGroup := 0, map[int][]int{} // for how many of a group's classes each photo was checked
	for i := range s.Photos {
		if p := &s.Photos[i]; p.Turn == 0 && !p.Partly {
			whole++
		} else if p.Turn == 0 {
			counts := map[int]int{}
			for _, c := range p.Checked {
				counts[s.Classes[c].Group]++
			}
			for group, n := range counts {
				byGroup[group] = append(byGroup[group], n)
			}
		}
	}
	for _, members := range s.Groups() {
		for _, c := range members {
			class := &s.Classes[c]
			if class.Quorum = len(members); whole < leastChecked {
				counts := byGroup[class.Group]
				if slices.Sort(counts); len(counts) > 0 {
					class.Quorum = counts[max(len(counts)+whole-leastChecked, 0)]
				}
			}
		}
	}
}
