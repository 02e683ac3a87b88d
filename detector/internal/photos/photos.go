// Package photos is the labelled set as training sees it: classes numbered, photos
// shuffled and dealt into folds, and boxes sorted into objects and ignored regions.
package photos

import (
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
)

// Folds counts the parts into which photos are dealt.
const Folds = 6

// HeldOut is the fold that only the last fit sees.
const HeldOut = 0

// NegativeIoU is the overlap with every object below which a window is background.
const NegativeIoU = 0.35

// SmallestSide is that of the smallest box worth learning from, in pixels.
const SmallestSide = 3

// Set is what training knows of the data. A stage that changes it returns a clone.
type Set struct {
	Classes []Class
	// Every leading part of the Photos is a fair sample. They are seen Shrink times
	// smaller than they are, and so are all boxes.
	Photos []Photo
	Shrink int
	// Colour is set if any photo has some.
	Colour bool
	// Instances are the boxes that are learned from, in the order of the photos.
	Instances []Instance
	// Unreadable tells why each photo that was left out could not be read.
	Unreadable []string
}

// Class is a class that has boxes.
type Class struct {
	Name     string
	Boxes    int // in all photos
	Training int // among the instances that are not held out
	Group    int
	Mirrored bool
	// Turned is set if the photos of its group were copied at other angles.
	Turned bool
	// Quorum is for how many classes of its group a partly checked photo must be checked to give negatives.
	Quorum int
}

// Photo is a picture and its labels.
type Photo struct {
	// Item indexes the data set's, and Name, Path and Stored are that item's.
	Item       int
	Name, Path string
	Stored     bool
	// Guessed is set if a model gave its labels. It then counts for less, and tests nothing.
	Guessed bool
	// Turn is the angle of a turned copy, in degrees.
	Turn        int
	Bounds      imaging.Box
	Fingerprint uint64
	Objects     []Object
	Ignored     []imaging.Box // neither objects nor background
	Fold        int
	First, End  int // its range in the instances
	// Partly marks a photo whose boxes are complete only for the classes in Checked.
	Partly  bool
	Checked []int
}

// Object is a labelled box.
type Object struct {
	Class int
	Box   imaging.Box
}

// Instance is an object that is learned from.
type Instance struct {
	Class, Photo int
	Box          imaging.Box
	// Views holds the view of the box, and that of its mirror image. Either may be [candidate.NoView].
	Views [2]int
}

// Clone returns a set whose lists can be changed without changing s. The two share
// each photo's labels.
func (s *Set) Clone() *Set {
	c := *s
	c.Classes, c.Photos, c.Instances = slices.Clone(s.Classes), slices.Clone(s.Photos), slices.Clone(s.Instances)
	return &c
}

// Where lists the photos that pass a test.
func (s *Set) Where(test func(*Photo) bool) []int {
	var list []int
	for i := range s.Photos {
		if test(&s.Photos[i]) {
			list = append(list, i)
		}
	}
	return list
}

// IsTraining reports whether the photo is not held out.
func (p *Photo) IsTraining() bool { return p.Fold != HeldOut }

// HasInstances reports whether any of the photo's boxes are learned from.
func (p *Photo) HasInstances() bool { return p.First < p.End }

// Ignores reports whether a box lies on a region that is neither object nor background.
func (p *Photo) Ignores(box imaging.Box) bool {
	return slices.ContainsFunc(p.Ignored, func(region imaging.Box) bool {
		return region.IoU(box) >= NegativeIoU || region.Intersect(box).Area() > box.Area()/2
	})
}

// InstancesOf returns a photo's.
func (s *Set) InstancesOf(p *Photo) []Instance { return s.Instances[p.First:p.End] }

// IsTraining reports whether an instance is not held out.
func (s *Set) IsTraining(instance int) bool {
	return s.Photos[s.Instances[instance].Photo].IsTraining()
}

// Closest returns the object of a group that a box overlaps most, and their IoU.
func (s *Set) Closest(p *Photo, group int, box imaging.Box) (best Object, iou float64) {
	for _, o := range p.Objects {
		if s.Classes[o.Class].Group == group {
			if now := o.Box.IoU(box); now > iou {
				best, iou = o, now
			}
		}
	}
	return best, iou
}

// Groups lists the classes of each group.
func (s *Set) Groups() [][]int { return s.Tree().Groups() }

// Tree returns each class's group.
func (s *Set) Tree() hierprior.Tree {
	tree := make(hierprior.Tree, len(s.Classes))
	for c := range tree {
		tree[c] = s.Classes[c].Group
	}
	return tree
}

// Names lists the classes.
func (s *Set) Names() []string {
	names := make([]string, len(s.Classes))
	for c := range names {
		names[c] = s.Classes[c].Name
	}
	return names
}

// WithTree returns a clone whose classes have the given groups.
func (s *Set) WithTree(tree hierprior.Tree) *Set {
	c := s.Clone()
	for class, group := range tree {
		c.Classes[class].Group = group
	}
	c.setQuorums()
	return c
}

// WithInstances returns a clone that learns from up to most boxes of each class, and from
// none below the smallest size unless its class has no other. The other boxes count only
// where a proposer finds them.
func (s *Set) WithInstances(smallest float64, most int) *Set {
	s = s.Clone()
	s.Instances = nil
	reachable := make([]bool, len(s.Classes))
	for _, p := range s.Photos {
		for _, o := range p.Objects {
			s.Classes[o.Class].Training = 0
			reachable[o.Class] = reachable[o.Class] || p.IsTraining() && candidate.Size(o.Box) >= smallest
		}
	}
	for i := range s.Photos {
		p := &s.Photos[i]
		p.First = len(s.Instances)
		for _, o := range p.Objects {
			if c := &s.Classes[o.Class]; c.Training < most && (candidate.Size(o.Box) >= smallest || !reachable[o.Class]) {
				s.Instances = append(s.Instances, Instance{Class: o.Class, Photo: i, Box: o.Box, Views: [2]int{candidate.NoView, candidate.NoView}})
				if p.IsTraining() {
					c.Training++
				}
			}
		}
		p.End = len(s.Instances)
	}
	return s
}

// TrainingInstances lists, by class, the instances that are not held out.
func (s *Set) TrainingInstances() [][]int {
	members := make([][]int, len(s.Classes))
	for k, in := range s.Instances {
		if s.IsTraining(k) {
			members[in.Class] = append(members[in.Class], k)
		}
	}
	return members
}
