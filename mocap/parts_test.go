package mocap

import (
	"regexp"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/items/toywalk"
)

func TestPartsByName(t *testing.T) {
	for _, names := range []string{
		"rig:LeftUpLeg,rig:LeftLeg,rig:LeftFoot,rig:LeftToeBase,rig:LeftShoulder,rig:LeftArm,rig:LeftForeArm,rig:LeftHand,rig:LeftHandThumb1",
		"LeftHip,LeftKnee,LeftAnkle,LeftToes,LeftCollar,LeftShoulder,LeftElbow,LeftWrist",
		"thigh_l,calf_l,foot_l,ball_l,clavicle_l,upperarm_l,lowerarm_l,hand_l,ik_foot_l",
		"Bip01 L Thigh,Bip01 L Calf,Bip01 L Foot,Bip01 L Toe0,Bip01 L Clavicle,Bip01 L UpperArm,Bip01 L Forearm,Bip01 L Hand",
		"L_Hip,L_Knee,L_Ankle,L_Foot,L_Collar,L_Shoulder,L_Elbow,L_Wrist",
		"lThigh,lShin,lFoot,lToe,lCollar,lShldr,lForeArm,lHand",
	} {
		s := Skeleton{{Name: "Hips"}}
		for name := range strings.SplitSeq(names, ",") {
			s = append(s, Joint{Name: name})
		}
		if got := partsByName(s); got != (parts{1, 2, 3, 4, 5, 6, 7, 8}) {
			t.Errorf("%s: %v", names, got)
		}
	}
}

func TestShapeFindsWhatNamesDo(t *testing.T) {
	text := toywalk.Person(1, 2)
	named, bare := fromBVH(text).figure(), fromBVH(regexp.MustCompile(`JOINT \w+`).ReplaceAllString(text, "JOINT bone")).figure()
	if !named.human() || bare.parts != named.parts {
		t.Errorf("by shape %v, and by name %v", bare.parts, named.parts)
	}
}

func FuzzParseTable(f *testing.F) {
	s := fromBVH(toywalk.Person(0, 1)).Skeleton
	f.Add("# note\nlfoot = right hand\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := parseTable("f", text, s)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Error(err)
		}
		c := fromBVH(toywalk.Person(0, 0.1))
		c.rig = newRig(c, table)
		c.Parts()
	})
}
