package photos

import (
	"slices"
	"testing"

	"github.com/hierdet/hdet/hierprior"
)

func TestNegativesComeFromPhotosCheckedForTheWholeGroup(t *testing.T) {
	for both, want := range map[int]bool{leastChecked: false, leastChecked - 1: true} {
		s := &Set{Classes: make([]Class, 3), Photos: []Photo{{Partly: true, Checked: []int{0}}, {Partly: true, Checked: []int{2}}}}
		s.Photos = append(s.Photos, slices.Repeat([]Photo{{Partly: true, Checked: []int{0, 1}}}, both)...)
		s = s.WithTree(hierprior.Tree{0, 0, 1})
		got := []bool{s.GivesNegatives(&s.Photos[0], 0), s.GivesNegatives(&s.Photos[1], 0), s.GivesNegatives(&s.Photos[1], 1), s.GivesNegatives(&s.Photos[2], 0), s.GivesNegatives(&Photo{}, 1)}
		if !slices.Equal(got, []bool{want, false, true, true, true}) {
			t.Errorf("with %d photos checked for both classes: got %v", both, got)
		}
	}
}
