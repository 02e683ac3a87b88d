package cli

import "testing"

func FuzzBoxFlag(f *testing.F) {
	for _, text := range []string{"1,2,3,4", "1.5, -2, 3e2, 4", "1,2,3", "1,2,0,4", "NaN,2,3,4"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var first, again boxList
		if first.Set(text) == nil && (again.Set(first.String()) != nil || again[0] != first[0] || !(first[0].W > 0 && first[0].H > 0)) {
			t.Errorf("%q gives %v, and then %v", text, first, again)
		}
	})
}
