// Package rerig rewrites a clip with the CMU database's joint names as other programs would have saved
// it, for tests and benchmarks. It shares no code with the retargeting that it tries.
package rerig

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/num/quat"
	"gonum.org/v1/gonum/spatial/r3"

	"github.com/hierdet/hdet/mocap"
)

// Rig is another program's conventions. All are in centimetres, at 30 frames a second.
type Rig struct {
	Name string
	// joints has OLD=NEW for each joint that is kept, where * stands for the side.
	joints         string
	zUp, dummyRoot bool
	// armsDown is the degrees by which the arms hang at rest, and arms a factor on their length.
	armsDown, arms float64
	// alongX gives each bone axes of its own, so that the rest pose is no posture at all.
	alongX bool
}

// Rigs differ from each other, and from the CMU database's 31 joints.
var Rigs = []Rig{
	{
		Name: "game", dummyRoot: true, armsDown: 45, arms: 0.9,
		joints: `root=rig:Hips lowerback=rig:Spine upperback=rig:Spine1 thorax=rig:Spine2 lowerneck=rig:Neck head=rig:Head *clavicle=rig:*Shoulder
			*humerus=rig:*Arm *radius=rig:*ForeArm *hand=rig:*Hand *femur=rig:*UpLeg *tibia=rig:*Leg *foot=rig:*Foot *toes=rig:*ToeBase`,
	},
	{
		Name: "sparse", zUp: true, armsDown: 90, arms: 1.1,
		joints: `root=Hips lowerback=Chest thorax=Chest2 lowerneck=Neck head=Head *humerus=*Shoulder *radius=*Elbow *hand=*Wrist *femur=*Hip *tibia=*Knee *foot=*Ankle`,
	},
	{Name: "numbered", zUp: true, dummyRoot: true, arms: 1, joints: unnamed},
	{Name: "bone-axes", zUp: true, dummyRoot: true, alongX: true, arms: 1, joints: unnamed},
}

const unnamed = `root= lowerback= thorax= lowerneck= upperneck= head= *clavicle= *humerus= *radius= *hand= *femur= *tibia= *foot= *toes=`

func turn(degrees float64, axis r3.Vec) quat.Number {
	return quat.Number(r3.NewRotation(degrees*math.Pi/180, axis))
}

func rotate(q quat.Number, v r3.Vec) r3.Vec { return r3.Rotation(q).Rotate(v) }

// euler returns the degrees about Z, Y and X whose product is q.
func euler(q quat.Number) string {
	x := rotate(q, r3.Vec{X: 1})
	first, second := math.Atan2(x.Y, x.X)*180/math.Pi, math.Atan2(-x.Z, math.Hypot(x.X, x.Y))*180/math.Pi
	rest := quat.Mul(quat.Conj(quat.Mul(turn(first, r3.Vec{Z: 1}), turn(second, r3.Vec{Y: 1}))), q)
	return fmt.Sprintf("%.5f %.5f %.5f ", first, second, math.Remainder(2*math.Atan2(rest.Imag, rest.Real)*180/math.Pi, 360))
}

// worldTurns returns each frame's rotations in the world, from the clip as BVH. It takes their order to be Z, Y, X.
func worldTurns(c *mocap.Clip) (frames [][]quat.Number, err error) {
	var text strings.Builder
	err = c.WriteBVH(&text)
	_, motion, _ := strings.Cut(text.String(), "Frame Time:")
	for _, line := range strings.Split(strings.TrimSpace(motion), "\n")[1:] {
		numbers, turns := strings.Fields(line)[3:], make([]quat.Number, len(c.Skeleton))
		for i, j := range c.Skeleton {
			if turns[i] = (quat.Number{Real: 1}); i > 0 {
				turns[i] = turns[j.Parent]
			}
			for n := 0; n < 3 && !j.End; n, numbers = n+1, numbers[1:] {
				degrees, failure := strconv.ParseFloat(numbers[0], 64)
				turns[i], err = quat.Mul(turns[i], turn(degrees, [3]r3.Vec{{Z: 1}, {Y: 1}, {X: 1}}[n])), cmp.Or(err, failure)
			}
		}
		frames = append(frames, turns)
	}
	return frames, err
}

// A bone is a joint of the new skeleton.
type bone struct {
	name        string
	old, parent int // in the old skeleton, and among the bones
	axes        quat.Number
	// tip is where it ends at rest: at its first child, or else where the old limb does.
	tip r3.Vec
	// stretch is the factor on its length.
	stretch float64
}

func (r Rig) bones(s mocap.Skeleton, rest []r3.Vec, world quat.Number) (bones []bone) {
	names := map[string]string{}
	for pair := range strings.FieldsSeq(r.joints) {
		old, name, _ := strings.Cut(pair, "=")
		for _, side := range []string{"Left", "Right"} {
			names[strings.Replace(old, "*", strings.ToLower(side[:1]), 1)] = strings.Replace(name, "*", side, 1)
		}
	}
	kept := func(j mocap.Joint) bool { _, ok := names[j.Name]; return ok }
	owners := make([]int, len(s))
	for i, j := range s {
		b := bone{name: cmp.Or(names[j.Name], fmt.Sprint("Bone", len(bones))), old: i, parent: -1, axes: world, stretch: 1}
		if i > 0 {
			b.parent, owners[i] = owners[j.Parent], owners[j.Parent]
			b.axes, b.stretch = bones[b.parent].axes, bones[b.parent].stretch
		}
		if !kept(j) {
			continue
		}
		b.tip = r3.Sub(rest[i+1+slices.IndexFunc(s[i+1:], func(j mocap.Joint) bool { return j.End || kept(j) })], rest[i])
		if strings.HasSuffix(j.Name, "humerus") {
			b.axes, b.stretch = quat.Mul(world, turn(-math.Copysign(r.armsDown, rest[i].X), r3.Vec{Z: 1})), r.arms
		}
		if along := b.tip; r.alongX {
			if i == 0 {
				along = r3.Vec{Y: 1}
			}
			b.axes = quat.Mul(turn(math.Atan2(along.Z, math.Hypot(along.X, along.Y))*180/math.Pi, r3.Vec{Y: 1}), turn(-math.Atan2(along.Y, along.X)*180/math.Pi, r3.Vec{Z: 1}))
		}
		owners[i], bones = len(bones), append(bones, b)
	}
	return bones
}

// BVH returns a clip under the rig's conventions. One of no known unit is taken to be in centimetres.
func (r Rig) BVH(c *mocap.Clip) (string, error) {
	c, err := c.Scale(100 * cmp.Or(c.Unit, 0.01)).Resample(30)
	if err != nil {
		return "", err
	}
	world, rest := quat.Number{Real: 1}, make([]r3.Vec, len(c.Skeleton))
	if r.zUp {
		world = turn(90, r3.Vec{X: 1})
	}
	for i, j := range c.Skeleton[1:] {
		rest[i+1] = r3.Add(rest[j.Parent], j.Offset)
	}
	bones := r.bones(c.Skeleton, rest, world)
	const turns = "Zrotation Yrotation Xrotation\n"
	triple := func(v r3.Vec) string { return fmt.Sprintf("%.5f %.5f %.5f ", v.X, v.Y, v.Z) }
	var hierarchy func(i int) string
	hierarchy = func(i int) (text string) {
		b := bones[i]
		offset := func(v r3.Vec) string { return " { OFFSET " + triple(rotate(b.axes, r3.Scale(b.stretch, v))) }
		for n, child := range bones {
			if child.parent == i {
				text += "JOINT " + child.name + offset(r3.Sub(rest[child.old], rest[b.old])) + "CHANNELS 3 " + turns + hierarchy(n) + "}\n"
			}
		}
		return cmp.Or(text, "End Site"+offset(b.tip)+"}\n")
	}
	const free = " { OFFSET 0 0 0 CHANNELS 6 Xposition Yposition Zposition " + turns
	body, still := bones[0].name+free+hierarchy(0)+"}\n", ""
	if r.dummyRoot {
		body, still = "Reference"+free+"JOINT "+body+"}\n", "0 0 0 0 0 0 "
	}
	var text strings.Builder
	fmt.Fprintf(&text, "HIERARCHY\nROOT %sMOTION\nFrames: %d\nFrame Time: 0.03333333\n", body, c.Frames())
	frames, err := worldTurns(c)
	for frame, old := range frames {
		text.WriteString(still + triple(rotate(world, c.Positions(frame)[0])))
		inWorld := func(b bone) quat.Number { return quat.Mul(quat.Mul(world, old[b.old]), quat.Conj(b.axes)) }
		text.WriteString(euler(inWorld(bones[0])))
		for _, b := range bones[1:] {
			text.WriteString(euler(quat.Mul(quat.Conj(inWorld(bones[b.parent])), inWorld(b))))
		}
		text.WriteString("\n")
	}
	return text.String(), err
}
