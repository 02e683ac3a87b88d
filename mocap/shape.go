package mocap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/spatial/r3"
)

// hangsFrom reports whether a joint lies below another.
func (s Skeleton) hangsFrom(joint, above int) bool {
	return joint != above && s.fork(joint, above) == above
}

// fork returns the lowest joint that is, or is above, each of two.
func (s Skeleton) fork(a, b int) int {
	for a != b {
		a, b = min(a, b), s[max(a, b)].Parent
	}
	return a
}

// path lists the joints from one down to another that hangs from it.
func (s Skeleton) path(from, to int) (joints []int) {
	for ; to >= from; to = s[to].Parent {
		joints = append(joints, to)
	}
	slices.Reverse(joints)
	return joints
}

// branchEnd returns the position after the last joint that hangs from one.
func (s Skeleton) branchEnd(joint int) int {
	end := joint + 1
	for end < len(s) && s[end].Parent >= joint {
		end++
	}
	return end
}

// tips returns the ends of n branches, each the longest that the earlier ones leave, or nil if there are fewer.
func (s Skeleton) tips(n int) (tips []int) {
	taken, lengths := make([]bool, len(s)), make([]float64, len(s))
	for range n {
		for i := 1; i < len(s); i++ {
			if lengths[i] = 0; !taken[i] {
				lengths[i] = lengths[s[i].Parent] + r3.Norm(s[i].Offset)
			}
		}
		tip := floats.MaxIdx(lengths)
		if tip == 0 {
			return nil
		}
		for _, joint := range s.path(0, tip) {
			taken[joint] = true
		}
		tips = append(tips, tip)
	}
	return tips
}

// length is that of the bones from a joint down to another.
func (s Skeleton) length(from, to int) (sum float64) {
	for _, joint := range s.path(from, to)[1:] {
		sum += r3.Norm(s[joint].Offset)
	}
	return sum
}

// joints returns the three joints of a limb that lie nearest to some shares of its length, or zeros.
func (s Skeleton) joints(from, tip int, shares [3]float64) (found [3]int) {
	const slack = 0.15
	whole, path := s.length(from, tip), s.path(from, tip)[1:]
	for n, share := range shares {
		least, along := slack, 0.0
		for _, joint := range path {
			along += r3.Norm(s[joint].Offset) / whole
			if miss := math.Abs(along - share); miss <= least && !s[joint].End && joint > found[max(n-1, 0)] {
				found[n], least = joint, miss
			}
		}
	}
	return found
}

// partsByShape takes the four longest branches for limbs, of which the two that part furthest from
// the root are arms, and the fifth for the head. Human proportions place their joints. In some
// samples of the joints' positions, the feet point forwards, which tells left from right.
func partsByShape(s Skeleton, samples [][]r3.Vec) (p parts) {
	tips := s.tips(len(limbs))
	if tips == nil {
		return p
	}
	chest, arms := 0, [2]int{}
	for n, a := range tips {
		for _, b := range tips[:n] {
			if fork := s.fork(a, b); s.length(0, fork) > s.length(0, chest) {
				chest, arms = fork, [2]int{a, b}
			}
		}
	}
	legs := slices.DeleteFunc(tips, func(tip int) bool { return slices.Contains(arms[:], tip) })
	if len(legs) != 2 {
		return p
	}
	var leg, arm [2][3]int
	for n := range 2 {
		leg[n] = s.joints(s.fork(legs[0], legs[1]), legs[n], [3]float64{0.1, 0.46, 0.83})
		arm[n] = s.joints(chest, arms[n], [3]float64{0.24, 0.56, 0.85})
	}
	leftwards, alike := 0.0, 0.0
	for _, at := range samples {
		across, up := r3.Sub(at[leg[0][0]], at[leg[1][0]]), r3.Sub(at[chest], at[leg[0][0]])
		forwards := r3.Add(r3.Sub(at[legs[0]], at[leg[0][2]]), r3.Sub(at[legs[1]], at[leg[1][2]]))
		leftwards += r3.Dot(across, r3.Cross(up, forwards))
		alike += r3.Dot(across, r3.Sub(at[arm[0][0]], at[arm[1][0]]))
	}
	if leftwards < 0 {
		slices.Reverse(leg[:])
	}
	if leftwards*alike < 0 {
		slices.Reverse(arm[:])
	}
	for n, side := range bothSides {
		copy(p[side+thigh:], leg[n][:])
		copy(p[side+upperArm:], arm[n][:])
		if next := p[side+foot] + 1; next > 1 && next < len(s) && s[next].Parent == next-1 && !s[next].End {
			p[side+toes] = next
		}
		if above := s[p[side+upperArm]].Parent; above > chest {
			p[side+collar] = above
		}
	}
	if tips = s.tips(len(limbs) + 1); tips != nil && s.hangsFrom(tips[len(limbs)], chest) {
		if top := s[tips[len(limbs)]].Parent; s.fork(top, arms[0]) == chest && s.fork(top, arms[1]) == chest && top != chest {
			p[head] = top
		}
	}
	return p
}
