package mocap

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"
)

// A rig is what a file's conventions are found to be. A clip hands its rig on to those made from it.
type rig struct {
	// up turns the world so that Y points up.
	up rotation
	// The body's joints are those from hips up to end. Others, such as a dummy root, only carry it.
	hips, end int
	// stance holds, for each of the body's joints, its rotation in the world when the body stands upright and faces Z.
	stance []rotation
	// parts counts joints from the hips.
	parts parts
	// guessed is set if the stance comes from the motion, and not from the rest pose.
	guessed bool
}

// plainRig takes a clip's joints and their axes as they are.
func plainRig(c *Clip) *rig {
	return &rig{up: c.upright(0, len(c.Skeleton)), end: len(c.Skeleton), stance: slices.Repeat([]rotation{identity()}, len(c.Skeleton))}
}

// sample returns some evenly spaced poses.
func (c *Clip) sample() []pose {
	poses := make([]pose, 16)
	for i := range poses {
		poses[i] = c.pose(i * c.frames / len(poses))
	}
	return poses
}

// newRig finds a body's parts by a table, then by their names, and failing that by the skeleton's shape.
func newRig(c *Clip, table parts) *rig {
	s, poses := c.Skeleton, c.sample()
	samples := make([][]r3.Vec, len(poses))
	for i, p := range poses {
		samples[i] = s.locate(p)
	}
	r := &rig{hips: s.carried(), parts: partsByName(s)}
	if r.parts.override(table); r.parts.lacking(s) != nil {
		shaped := partsByShape(s, samples)
		if shaped.override(table); shaped.lacking(s) == nil {
			r.parts = shaped
		}
	}
	human := r.parts.lacking(s) == nil
	if human {
		r.hips = s.fork(s.fork(r.parts[thigh], r.parts[perSide+thigh]), s.fork(r.parts[upperArm], r.parts[perSide+upperArm]))
	}
	r.end = s.branchEnd(r.hips)
	for part, joint := range r.parts {
		if r.parts[part] = joint - r.hips; joint <= r.hips || joint >= r.end {
			r.parts[part] = 0
		}
	}
	r.up = c.upright(r.hips, r.end)
	r.stance = slices.Repeat([]rotation{r.up}, r.end-r.hips)
	if b := (body{Skeleton: s.branch(r.hips, r.end), parts: r.parts}); b.human() {
		for i := range poses {
			poses[i], samples[i] = poses[i][r.hips:r.end], samples[i][r.hips:r.end]
		}
		if r.stance, r.guessed = b.stance(poses), !b.stands(); b.standsOnZ(samples) {
			r.up = about(0, -math.Pi/2)
		}
	}
	return r
}

// carried returns the joint that carries a body through the world: the last with position channels,
// from the root down to the first fork.
func (s Skeleton) carried() (joint int) {
	for i := range len(s) - 1 {
		if s[i].slides() {
			joint = i
		}
		if s.branchEnd(i+1) < len(s) {
			return joint
		}
	}
	return 0
}

func (j *Joint) slides() bool {
	return slices.ContainsFunc(j.channels, func(c channel) bool { return !c.turns() })
}

// branch returns some joints that hang from the first of them, as a skeleton of their own.
func (s Skeleton) branch(first, end int) Skeleton {
	b := slices.Clone(s[first:end])
	for i := range b {
		b[i].Parent = max(b[i].Parent-first, -1)
	}
	return b
}

// upright returns the rotation that makes Y point up, by the extent of some joints.
func (c *Clip) upright(first, end int) rotation {
	rest, moving := bounds(c.Skeleton.locate(c.Skeleton.rest())[first:end]).Size(), r3.Vec{}
	for _, p := range c.sample() {
		moving = r3.Add(moving, bounds(c.Skeleton.locate(p)[first:end]).Size())
	}
	if rest.Z > 1.5*rest.Y && moving.Z > 1.5*moving.Y {
		return about(0, -math.Pi/2)
	}
	return identity()
}

// A figure is a clip without its file's conventions: Y is up, the root is the hips, and the rest
// pose stands and faces Z.
type figure struct {
	body
	clip   *Clip
	up     rotation
	hips   int
	stance []rotation
}

func (c *Clip) figure() *figure {
	if c.rig == nil {
		return newRig(c, parts{}).figure(c)
	}
	return c.rig.figure(c)
}

func (r *rig) figure(c *Clip) *figure {
	s := c.Skeleton.branch(r.hips, r.end)
	for i := 1; i < len(s); i++ {
		s[i].Offset = rotate(r.stance[s[i].Parent], s[i].Offset)
	}
	return &figure{body{s, r.parts, r.guessed}, c, r.up, r.hips, r.stance}
}

func (f *figure) pose(frame int) pose { return f.fromFile(f.clip.pose(frame)) }

func (f *figure) poseAt(time float64) pose { return f.fromFile(f.clip.poseAt(time)) }

// fromFile turns a pose of the clip into one of the figure, in place.
func (f *figure) fromFile(p pose) pose {
	points, turns := f.clip.Skeleton[:f.hips+1].place(p)
	p = p[f.hips:][:len(f.Skeleton)]
	p[0] = placement{points[f.hips], turns[f.hips]}
	for i, j := range f.Skeleton {
		outer := f.up
		if i > 0 {
			outer = f.stance[j.Parent]
		}
		p[i] = placement{rotate(outer, p[i].at), quat.Mul(quat.Mul(outer, p[i].turn), quat.Conj(f.stance[i]))}
	}
	return p
}

// toFile undoes fromFile. Joints outside the body are as in another pose of the clip.
func (f *figure) toFile(p, others pose) pose {
	all := slices.Clone(others)
	for i, j := range f.Skeleton {
		outer := quat.Conj(f.up)
		if i > 0 {
			outer = quat.Conj(f.stance[j.Parent])
		}
		all[f.hips+i] = placement{rotate(outer, p[i].at), quat.Mul(quat.Mul(outer, p[i].turn), f.stance[i])}
	}
	if f.hips == 0 {
		return all
	}
	hips, wanted := &f.clip.Skeleton[f.hips], all[f.hips]
	points, turns := f.clip.Skeleton[:f.hips+1].place(others)
	back := quat.Conj(turns[hips.Parent])
	if all[f.hips] = (placement{others[f.hips].at, quat.Mul(back, wanted.turn)}); hips.slides() {
		all[f.hips].at = rotate(back, r3.Sub(wanted.at, points[hips.Parent]))
	} else {
		all[0].at = r3.Add(all[0].at, r3.Sub(wanted.at, points[f.hips]))
	}
	return all
}

// Postures returns the joints' positions in each frame, with Y up, seen from the ground under
// the hips and without their heading. Joints that only carry the body, such as a dummy root, are put at the hips.
func (c *Clip) Postures() [][]r3.Vec {
	postures, f := make([][]r3.Vec, c.frames), c.figure()
	for frame := range postures {
		p := f.pose(frame)
		p[0].at.X, p[0].at.Z = 0, 0
		points := f.locate(p.turned(about(1, -heading(p[0].turn))))
		postures[frame] = slices.Repeat(points[:1], len(c.Skeleton))
		copy(postures[frame][f.hips:], points)
	}
	return postures
}

// commonest returns the first of the figures whose skeleton most of them have.
func commonest(figures []*figure) *figure {
	links, counts := make([][]link, len(figures)), make([]int, len(figures))
	for i, f := range figures {
		links[i] = f.links()
		counts[slices.IndexFunc(links, func(l []link) bool { return slices.Equal(l, links[i]) })]++
	}
	return figures[slices.Index(counts, slices.Max(counts))]
}
