package mocap

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// A part of the body is one of these on the left, the same plus perSide on the right, or the head.
const (
	thigh = iota
	shin
	foot
	toes
	collar
	upperArm
	forearm
	hand
	perSide
	head = 2 * perSide
)

// parts holds the joint at which each part of a body starts, or 0 for none: the root is no such part.
type parts [head + 1]int

var (
	bothSides = [2]int{0, perSide}
	// limbs lists the parts that a body must have, from the trunk outwards.
	limbs = [4][3]int{
		{thigh, shin, foot}, {perSide + thigh, perSide + shin, perSide + foot},
		{upperArm, forearm, hand}, {perSide + upperArm, perSide + forearm, perSide + hand},
	}
)

func partName(part int) string {
	if part == head {
		return "head"
	}
	return [...]string{"left ", "right "}[part/perSide] + [...]string{"thigh", "shin", "foot", "toes", "collar", "upper arm", "forearm", "hand"}[part%perSide]
}

// lacking names the parts of limbs that are missing, or that do not hang from the part before.
func (p *parts) lacking(s Skeleton) (names []string) {
	for _, limb := range limbs {
		for i, part := range limb {
			if p[part] == 0 || i > 0 && !s.hangsFrom(p[part], p[limb[i-1]]) {
				names = append(names, partName(part))
			}
		}
	}
	return names
}

// synonyms has each part's usual names, the surest first. Parts choose in this order, because
// rigs disagree on what a leg, a foot and a shoulder are.
var synonyms = []struct {
	part  int
	words string
}{
	{foot, "ankle foot"},
	{toes, "toebase toes toe ball foot"},
	{shin, "lowerleg lowleg shin calf tibia knee leg"},
	{thigh, "upleg upperleg thigh thighbend femur leg hip"},
	{hand, "hand wrist"},
	{forearm, "forearm forearmbend lowerarm lowarm radius elbow"},
	{upperArm, "upperarm uparm humerus shldr shldrbend arm shoulder"},
	{collar, "collar clavicle shoulder"},
}

var wordPattern = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// partsByName reads names such as LeftForeArm, lradius, rig:lowerarm_l and Bip01 L Forearm.
func partsByName(s Skeleton) (p parts) {
	const mostWords = 4
	endings := map[string]int{} // the first joint whose name ends in some words
	for i, j := range slices.Backward(s) {
		words := wordPattern.FindAllString(j.Name, -1)
		for n := max(len(words)-mostWords, 0); n < len(words) && !j.End; n++ {
			endings[strings.ToLower(strings.Join(words[n:], ""))] = i
		}
	}
	for n, side := range [2]string{"left", "right"} {
		for _, synonym := range synonyms {
			part := bothSides[n] + synonym.part
			for word := range strings.FieldsSeq(synonym.words) {
				for _, name := range []string{side + word, side[:1] + word, word + side, word + side[:1]} {
					if p[part] == 0 && !slices.Contains(p[:], endings[name]) {
						p[part] = endings[name]
					}
				}
			}
		}
	}
	p[head] = endings["head"]
	return p
}

// override gives joints the parts that a table names.
func (p *parts) override(table parts) {
	for part, joint := range p {
		if table[part] != 0 || slices.Contains(table[:], joint) {
			p[part] = table[part]
		}
	}
}

// tableName is the file that is sought beside a clip, and in the two folders above.
const tableName = "joints.txt"

// readTable returns the parts that a table gives to a clip's joints. With no path it seeks one.
func readTable(path, clip string, s Skeleton) (parts, error) {
	for _, up := range nearbyFolders {
		candidate := filepath.Join(filepath.Dir(clip), up, tableName)
		if _, err := os.Stat(candidate); path == "" && err == nil {
			path = candidate
		}
	}
	if path == "" {
		return parts{}, nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return parts{}, err
	}
	return parseTable(path, string(text), s)
}

// parseTable reads lines of "JOINT = PART". It passes over joints that s lacks, so that one table serves many skeletons.
func parseTable(file, text string, s Skeleton) (p parts, _ error) {
	names := make([]string, len(p))
	for part := range names {
		names[part] = partName(part)
	}
	for n, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		name, role, _ := strings.Cut(line, "=")
		part := slices.Index(names, strings.ToLower(textfile.Name(role)))
		if part < 0 {
			return p, &textfile.Error{File: file, Line: n + 1, Err: fmt.Errorf("write JOINT = PART, where PART is one of: %s", strings.Join(names, ", "))}
		}
		if joint := slices.IndexFunc(s, func(j Joint) bool { return !j.End && plainName(j.Name) == plainName(strings.TrimSpace(name)) }); joint > 0 {
			p[part] = joint
		}
	}
	return p, nil
}

// Parts returns the part of a human body that starts at each joint, such as "left forearm", or ""
// for a joint that is none. It also names the parts of limbs that were not found. A clip that lacks
// any works only with clips of its own skeleton.
func (c *Clip) Parts() (byJoint, lacking []string) {
	f, byJoint := c.figure(), make([]string, len(c.Skeleton))
	if lacking = f.parts.lacking(f.Skeleton); lacking == nil {
		for name, chain := range map[string][]int{"spine": f.spine()[1:], "neck": f.neck()[1:]} {
			for _, joint := range chain {
				byJoint[f.hips+joint] = name
			}
		}
		byJoint[f.hips] = "hips"
	}
	for part, joint := range f.parts {
		if joint > 0 {
			byJoint[f.hips+joint] = partName(part)
		}
	}
	return byJoint, lacking
}
