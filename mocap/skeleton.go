package mocap

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

const mostJoints = 4096

var errTooManyJoints = errors.New("the skeleton is over the limit of 4,096 joints")

// A channel is a position along X, Y or Z (0 to 2), or a rotation about one in degrees (3 to 5).
type channel int

const firstRotation channel = 3

func (c channel) axis() int   { return int(c % 3) }
func (c channel) turns() bool { return c >= firstRotation }

func (c channel) String() string {
	return [...]string{"Xposition", "Yposition", "Zposition", "Xrotation", "Yrotation", "Zrotation"}[c]
}

// Joint is a point of a skeleton.
type Joint struct {
	Name string
	// Parent is the position of an earlier joint, or -1 for the root.
	Parent int
	Offset r3.Vec
	// End marks the tip of a limb, BVH's End Site, which has no motion of its own.
	End bool

	channels []channel
	// axes is the frame in which an ASF bone turns. It is zero for other joints.
	axes rotation
}

// Skeleton lists joints depth first, from the one root.
type Skeleton []Joint

// Count returns the number of joints that are not ends.
func (s Skeleton) Count() (n int) {
	for _, j := range s {
		if !j.End {
			n++
		}
	}
	return n
}

func (s Skeleton) channels() (n int) {
	for _, j := range s {
		n += len(j.channels)
	}
	return n
}

// placement is where a joint lies and how it is turned, relative to its parent.
type placement struct {
	at   r3.Vec
	turn rotation
}

// A pose places each joint.
type pose []placement

func (s Skeleton) rest() pose {
	p := make(pose, len(s))
	for i, j := range s {
		p[i] = placement{j.Offset, identity()}
	}
	return p
}

func (s Skeleton) locate(p pose) []r3.Vec {
	points, _ := s.place(p)
	return points
}

// place is forward kinematics: it returns each joint's position and rotation in the world.
func (s Skeleton) place(p pose) (points []r3.Vec, turns []rotation) {
	points, turns = make([]r3.Vec, len(s)), make([]rotation, len(s))
	for i, j := range s {
		if points[i], turns[i] = p[i].at, p[i].turn; j.Parent >= 0 {
			points[i] = r3.Add(points[j.Parent], rotate(turns[j.Parent], p[i].at))
			turns[i] = quat.Mul(turns[j.Parent], p[i].turn)
		}
	}
	return points, turns
}

func bounds(points []r3.Vec) r3.Box {
	b := r3.Box{Min: points[0], Max: points[0]}
	for _, p := range points {
		b.Min = r3.Vec{X: min(b.Min.X, p.X), Y: min(b.Min.Y, p.Y), Z: min(b.Min.Z, p.Z)}
		b.Max = r3.Vec{X: max(b.Max.X, p.X), Y: max(b.Max.Y, p.Y), Z: max(b.Max.Z, p.Z)}
	}
	return b
}

// size is the longest side of the box around the rest pose, or 1 if that is a point.
func (s Skeleton) size() float64 {
	sides := bounds(s.locate(s.rest())).Size()
	if longest := max(sides.X, sides.Y, sides.Z); longest > 1e-9 {
		return longest
	}
	return 1
}

// general returns a skeleton whose channels BVH can express, and can hold any pose between two
// of s. Each joint keeps its order of rotation if it can, and the root can go anywhere.
func (s Skeleton) general() Skeleton {
	g := slices.Clone(s)
	for i, j := range s {
		if j.End {
			continue
		}
		turns := slices.DeleteFunc(slices.Clone(j.channels), func(c channel) bool { return !c.turns() })
		g[i].axes, g[i].channels = rotation{}, nil
		if i == 0 || len(turns) < len(j.channels) {
			g[i].channels = []channel{0, 1, 2}
		}
		if len(turns) < 3 || j.axes != (rotation{}) {
			turns = []channel{5, 4, 3}
		}
		g[i].channels = append(g[i].channels, turns...)
	}
	return g
}

// Check fails, naming the joints that differ, unless s has the joints of another skeleton, under
// the same parents. Their order and their lengths may differ.
func (s Skeleton) Check(other Skeleton) error {
	_, err := s.match(other.links())
	return err
}

// link is a joint without its lengths, which differ from one performer to the next.
type link struct {
	Name   string
	Parent string
}

func (s Skeleton) links() (links []link) {
	for i, j := range s {
		if i == 0 {
			links = append(links, link{Name: plainName(j.Name)})
		} else if !j.End {
			links = append(links, link{plainName(j.Name), plainName(s[j.Parent].Name)})
		}
	}
	return links
}

// match returns the position in s of each of some links, or an error that names the joints that differ.
func (s Skeleton) match(want []link) ([]int, error) {
	places := map[link][]int{}
	have := s.links()
	for i, n := 0, 0; i < len(s); i++ {
		if !s[i].End {
			places[have[n]] = append(places[have[n]], i)
			n++
		}
	}
	var order []int
	var missing, extra, moved []string
	for _, l := range want {
		if free := places[l]; len(free) > 0 {
			order, places[l] = append(order, free[0]), free[1:]
		} else {
			missing = append(missing, l.Name)
		}
	}
	for _, l := range have {
		if at := slices.Index(missing, l.Name); len(places[l]) > 0 && at >= 0 {
			moved, missing = append(moved, l.Name), slices.Delete(missing, at, at+1)
		} else if len(places[l]) > 0 {
			extra = append(extra, l.Name)
		}
	}
	var differences []string
	for i, names := range [][]string{missing, extra, moved} {
		if len(names) > 0 {
			differences = append(differences, [...]string{"it lacks ", "it also has ", "it has another parent for "}[i]+someNames(names))
		}
	}
	if differences != nil {
		return nil, fmt.Errorf("the skeleton differs from that of the other clips: %s", strings.Join(differences, "; "))
	}
	return order, nil
}

func someNames(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
