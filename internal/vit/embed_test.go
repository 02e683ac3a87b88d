package vit

import (
	"math"
	"testing"
)

// The expected values are those of torch.nn.functional.interpolate.
func TestBicubicIsPyTorchs(t *testing.T) {
	source := []float32{3, -1, 4, 1, -5}
	for _, c := range []struct {
		antialias bool
		want      []float32
	}{
		{false, []float32{-0.62109, -0.67578}},
		{false, []float32{3.31487, 0.15452, 0.01312, 4.00000, 2.66618, -1.83382, -5.47231}},
		{true, []float32{1.76889, -0.48521}},
		{true, []float32{3.23301, 0.42936, 0.00583, 4.00000, 2.30904, -1.84211, -5.34951}},
	} {
		for i, want := range c.want {
			var got [1]float32
			if blend(got[:], source, bicubic(nil, i, len(c.want), len(source), c.antialias)); math.Abs(float64(got[0]-want)) > 1e-4 {
				t.Errorf("antialias %v, value %d of %d: got %v, want %v", c.antialias, i, len(c.want), got[0], want)
			}
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte(`{"model_type": "dinov2_with_registers", "hidden_size": 384, "num_attention_heads": 6, "image_size": 518, "mlp_ratio": 4}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := parseConfig(text)
		if linear, _ := c.Work(1); err == nil && (linear <= 0 || linear > 1e13 || c.side() < 1 || c.Registers < 0 || c.Channels%headSize != 0) {
			t.Errorf("accepted %+v", c)
		}
	})
}
