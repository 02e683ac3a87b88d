package pointwise

import (
	"math/bits"
	"math/rand/v2"
)

// Coins draws random bits from eight xoshiro128+ generators side by side. It gives
// the same bits on every processor.
type Coins struct{ state [4][lanes]uint32 }

// NewCoins seeds the generators from rng.
func NewCoins(rng *rand.Rand) *Coins {
	c := &Coins{}
	for l := range lanes {
		for k := range c.state {
			c.state[k][l] = rng.Uint32()
		}
		c.state[0][l] |= 1 // a state of zeros would stay so
	}
	return c
}

// Toss sets dst[i] to 1 with probability p[i], and else to 0. dst may be p.
func (c *Coins) Toss(dst, p []float32) {
	dst = dst[:len(p)]
	n := wide(len(p))
	if n > 0 {
		bernoulliAVX2(&dst[0], &p[0], n, &c.state)
	}
	c.tossGo(dst[n:], p[n:])
}

func (c *Coins) tossGo(dst, p []float32) {
	s := &c.state
	for i, chance := range p {
		l := i % lanes
		uniform, shifted := float32((s[0][l]+s[3][l])>>8)/(1<<24), s[1][l]<<9
		s[2][l] ^= s[0][l]
		s[3][l] ^= s[1][l]
		s[1][l] ^= s[2][l]
		s[0][l] ^= s[3][l]
		s[2][l] ^= shifted
		s[3][l] = bits.RotateLeft32(s[3][l], 11)
		if dst[i] = 0; uniform < chance {
			dst[i] = 1
		}
	}
}
