package cli

import "testing"

func TestByteSize(t *testing.T) {
	for text, want := range map[string]byteSize{"4G": 4 << 30, "512mb": 512 << 20, "1.5 GiB": 3 << 29, "1T": 1 << 40, "2097152": 2 << 20} {
		var got, again byteSize
		if err := got.Set(text); err != nil || got != want {
			t.Errorf("%q gave %d, %v; want %d", text, got, err, want)
		}
		if err := again.Set(got.String()); err != nil || again != want {
			t.Errorf("%q is printed as %q, which gave %d, %v", text, &got, again, err)
		}
	}
	for _, text := range []string{"", "4", "-4G", "G", "4X", "1.2.3G", "9999999999T"} {
		if got := new(byteSize); got.Set(text) == nil {
			t.Errorf("%q was taken as %d", text, *got)
		}
	}
}

func TestProbability(t *testing.T) {
	for text, want := range map[string]float64{"0": 0, "0.25": 0.25, "1": 1} {
		var p probability
		if err := p.Set(text); err != nil || p != (probability{want, true}) {
			t.Errorf("%q gave %+v, %v", text, p, err)
		}
	}
	for _, text := range []string{"", "-0.1", "1.01", "NaN", "half"} {
		if p := new(probability); p.Set(text) == nil {
			t.Errorf("%q was taken as %v", text, p.value)
		}
	}
}
