package mocap

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A retargeting carries poses from one human body to another. Each joint turns in the world, away
// from a T pose, as its match does. One without a match moves with its parent.
type retargeting struct {
	from, to     *body
	fromT, toT   []rotation
	counterparts []counterpart // for each joint of to
	scale        float64
}

// A counterpart lies a share of the way from one joint to the next. Its joint is -1 if there is none.
type counterpart struct {
	joint, next int
	share       float64
}

func newRetargeting(from, to *body) *retargeting {
	wholly := from.guessed || to.guessed
	r := &retargeting{from, to, from.tPose(wholly), to.tPose(wholly), make([]counterpart, len(to.Skeleton)), to.legLength() / from.legLength()}
	bare := func(j Joint) string { return strings.ToLower(j.Name[strings.LastIndex(j.Name, ":")+1:]) }
	named := map[string]int{}
	for i, j := range from.Skeleton {
		if !j.End && !slices.Contains(from.parts[:], i) {
			named[bare(j)] = i
		}
	}
	for i, j := range to.Skeleton {
		if r.counterparts[i].joint = -1; !j.End && named[bare(j)] > 0 && !slices.Contains(to.parts[:], i) {
			r.counterparts[i].joint = named[bare(j)]
		}
	}
	if from.parts[head] > 0 {
		r.matchChain(from.neck(), to.neck())
	}
	r.matchChain(from.spine(), to.spine())
	r.counterparts[0] = counterpart{}
	for part, joint := range to.parts {
		if joint > 0 && from.parts[part] > 0 {
			r.counterparts[joint] = counterpart{joint: from.parts[part]}
		}
	}
	return r
}

// matchChain matches the ends of two chains of joints, and spreads the bend between them evenly.
// Each chain starts with the joint that it hangs from.
func (r *retargeting) matchChain(from, to []int) {
	from, to = from[min(1, len(from)-1):], to[1:]
	for i, joint := range to {
		at, share := math.Modf(float64(len(from)-1) * (1 - float64(len(to)-1-i)/float64(max(len(to)-1, 1))))
		r.counterparts[joint] = counterpart{from[int(at)], from[min(int(at)+1, len(from)-1)], share}
	}
}

func (r *retargeting) apply(p pose) pose {
	_, theirs := r.from.place(p)
	change := func(joint int) rotation { return quat.Mul(theirs[joint], quat.Conj(r.fromT[joint])) }
	made, turns := r.to.rest(), make([]rotation, len(r.to.Skeleton))
	made[0].at = r3.Scale(r.scale, p[0].at)
	for i, c := range r.counterparts {
		parent := identity()
		if i > 0 {
			parent = turns[r.to.Skeleton[i].Parent]
		}
		if turns[i] = parent; c.joint >= 0 {
			turns[i] = quat.Mul(slerp(change(c.joint), change(c.next), c.share), r.toT[i])
			made[i].turn = quat.Mul(quat.Conj(parent), turns[i])
		}
	}
	return made
}

// unmatched names the joints that have no counterpart.
func (r *retargeting) unmatched() (names []string) {
	for i, j := range r.to.Skeleton {
		if !j.End && r.counterparts[i].joint < 0 {
			names = append(names, j.Name)
		}
	}
	return names
}
