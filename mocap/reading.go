package mocap

import (
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A reading is a clip as a coder sees it.
type reading struct {
	*figure
	// coded is the skeleton whose poses are described, and order the position in it of each of the coder's joints.
	coded Skeleton
	order []int
	unit  float64 // the size of coded
	// onto is nil for a clip of the coder's own skeleton.
	onto *retargeting
}

// read matches a clip's joints with the coder's.
func (l *layout) read(c *Clip) (*reading, error) {
	if l.Body.Skeleton == nil {
		f := plainRig(c).figure(c)
		order, err := f.match(l.Joints)
		if err != nil {
			err = fmt.Errorf("an older hdet made this model or index for one skeleton, so make it anew: %w", err)
		}
		return &reading{f, f.Skeleton, order, f.size(), nil}, err
	}
	f := c.figure()
	own, _ := l.Body.match(l.Joints) // those are its links
	order, err := f.match(l.Joints)
	human := f.human() && l.Body.human()
	switch {
	case err == nil && (!human || f.resembles(&l.Body, order, own)):
		return &reading{f, f.Skeleton, order, f.size(), nil}, nil
	case human:
		return &reading{f, l.Body.Skeleton, own, l.Body.size(), newRetargeting(&f.body, &l.Body)}, nil
	}
	whose, lacking := "this clip's", f.parts.lacking(f.Skeleton)
	if lacking == nil {
		whose, lacking = "the other clips'", l.Body.parts.lacking(l.Body.Skeleton)
	}
	return nil, fmt.Errorf("found no joint for %s %s, which a %s can name, and %w", whose, someNames(lacking), tableName, err)
}

// codedPose returns the pose at a time, on the coded skeleton.
func (r *reading) codedPose(time float64) pose {
	if r.onto == nil {
		return r.poseAt(time)
	}
	return r.onto.apply(r.poseAt(time))
}

// describe returns all the numbers of each frame at WindowFPS. Lengths are in units of the skeleton's
// size. The first frame has the second one's step.
//
// An exponential map flips at half a turn. So each is taken on the side of its joint's mean in the
// clip, and that on the side of the joint's entry in near, if there is one. It returns those means too.
func (r *reading) describe(near []r3.Vec) (frames [][]float64, means []r3.Vec) {
	poses, turns := make([]pose, r.clip.framesAt(WindowFPS)), []float64{}
	var before placement
	for t := range poses {
		p := r.codedPose(float64(t) / WindowFPS)
		root := p[0]
		if t == 0 {
			before = root
		}
		step := rotate(about(1, -heading(before.turn)), r3.Sub(root.at, before.at))
		p[0] = placement{r3.Vec{X: step.X, Y: root.at.Y, Z: step.Z}, quat.Mul(about(1, -heading(root.turn)), root.turn)}
		poses[t], turns, before = p, append(turns, math.Remainder(heading(root.turn)-heading(before.turn), 2*math.Pi)), root
	}
	means = make([]r3.Vec, len(r.order))
	copy(means, near)
	for n, j := range r.order {
		means[n] = expMapNear(meanTurn(poses, j), means[n])
	}
	for t, p := range poses {
		frames, poses[t] = append(frames, r.frameOf(p, turns[t], means)), nil
	}
	if len(frames) > 1 {
		for _, i := range steps(len(frames[0])) {
			frames[0][i] = frames[1][i]
		}
	}
	return frames, means
}

// frameOf returns the numbers of a pose, whose root has its step and lacks its heading.
func (r *reading) frameOf(p pose, turning float64, near []r3.Vec) []float64 {
	frame := make([]float64, 0, perJoint*len(r.order)+1)
	for n, j := range r.order {
		turn, at := expMapNear(p[j].turn, near[n]), p[j].at
		if j > 0 {
			at = r3.Sub(at, r.coded[j].Offset)
		}
		frame = append(frame, turn.X, turn.Y, turn.Z, at.X/r.unit, at.Y/r.unit, at.Z/r.unit)
	}
	return append(frame, turning)
}

// poseOf undoes frameOf.
func (r *reading) poseOf(frame []float64) pose {
	p := r.coded.rest()
	p[0].at = r3.Vec{}
	for n, j := range r.order {
		v := frame[n*perJoint:]
		p[j] = placement{r3.Add(p[j].at, r3.Scale(r.unit, r3.Vec{X: v[3], Y: v[4], Z: v[5]})), fromExpMap(r3.Vec{X: v[0], Y: v[1], Z: v[2]})}
	}
	return p
}

// wayBack returns what retargets coded poses onto the figure. What the way there and back loses of the
// clip's first pose, which comes back as first, is added to each.
func (r *reading) wayBack(first pose) func(pose) pose {
	back, wanted := newRetargeting(r.onto.to, r.onto.from), r.pose(0)
	first = back.apply(first)
	return func(p pose) pose {
		p = back.apply(p)
		for j := 1; j < len(p); j++ {
			p[j] = placement{wanted[j].at, quat.Mul(p[j].turn, quat.Mul(quat.Conj(first[j].turn), wanted[j].turn))}
		}
		return p
	}
}

// lacks reports whether the clip has nothing to say of a number of a frame.
func (r *reading) lacks(number int) bool {
	n := number / perJoint
	return r.onto != nil && n > 0 && n < len(r.order) && (number%perJoint >= 3 || r.onto.counterparts[r.order[n]].joint < 0)
}

// Unmatched says which joints of a clip and of the coder's skeleton have no match in the other. It
// returns "" if all have one, or if the coder cannot take the clip at all.
func (k *Coder) Unmatched(c *Clip) string {
	r, err := k.layout.read(c)
	if err != nil || r.onto == nil {
		return ""
	}
	var clauses []string
	if names := newRetargeting(r.onto.to, r.onto.from).unmatched(); names != nil {
		clauses = append(clauses, "the other clips have no match for "+someNames(names))
	}
	if names := r.onto.unmatched(); names != nil {
		clauses = append(clauses, "it has no match for their "+someNames(names))
	}
	return strings.Join(clauses, "; ")
}
