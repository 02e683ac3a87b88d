package vit

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/strip"
)

const headPanels = headSize / strip.Width

var (
	// The gains rotate queries and keys alike. The queries' also make scores powers of 2.
	keyGains, queryGains = signs(1.0 / 8), signs(math.Log2E / 8 / 8)
	noBias               [strip.Width]float32
	// unseen is the score of a key that only pads a group.
	unseen = func() (row strip.Lanes) {
		for i := range row {
			row[i] = -1e30
		}
		return row
	}()
)

func signs(size float32) (gains [headSize]float32) {
	for k := range gains {
		gains[k] = size * sign(k)
	}
	return gains
}

// prepare makes one head's queries, keys and values from the input in narrow.
func (w *worker) prepare(qkv *layer, head int) {
	w.apply(qkv, w.narrow, head)
	for s := range w.count {
		strip.Rotate(w.made(s), w.made(s), &queryGains)
		w.queries[(w.first+s)*w.Heads+head].SetRight(w.made(s))
	}
	w.charge(Quantising)

	w.apply(qkv, w.narrow, w.Heads+head)
	for s := range w.count {
		strip.Rotate(w.made(s), w.made(s), &keyGains)
		w.keys[w.done%2][head*w.strips+w.first+s].SetLeft(w.made(s))
	}
	w.charge(Quantising)

	w.apply(qkv, w.narrow, 2*w.Heads+head)
	for s := range w.count {
		for i := range headPanels {
			turned := w.turnedPanel(head*headPanels + i)[(w.first+s)*strip.Width:][:strip.Width]
			kernel.Transpose(strip.Matrix(turned), strip.Matrix(w.made(s)[i*strip.Width:][:strip.Width]))
		}
	}
	w.charge(Quantising)
}

func (p *quantisedPass) turnedPanel(panel int) []strip.Lanes {
	return p.turned[panel*p.groups*strip.Depth:][:p.groups*strip.Depth]
}

// quantiseValues waits for a round of its own, because a group of tokens may span two tiles.
func (w *worker) quantiseValues(panel int) {
	w.begin()
	turned := w.turnedPanel(panel)
	clear(turned[w.tokens:])
	for g := range w.groups {
		w.values[panel*w.groups+g].SetValues((*strip.Group)(turned[g*strip.Depth:]))
	}
	w.charge(Quantising)
}

// attend sets y to one head's softmax(Q K' / 8) V. Scores exist for 64 keys at a time.
func (w *worker) attend(head int) {
	keys, queries := w.keys[(w.done-1)%2][head*w.strips:], w.queries[w.first*w.Heads+head:]
	for g := range w.groups {
		n := min(strip.Depth, w.tokens-g*strip.Depth)
		for row := 0; row < n; row += strip.Width {
			strip.Product(w.y[row:], yStride, keys[(g*strip.Depth+row)/strip.Width:][:1], queries, w.Heads, w.count, &noBias)
		}
		w.charge(Attention)
		for s := range w.count {
			scores := w.made(s)
			for row := n; row < strip.Depth; row++ {
				scores[row] = unseen
			}
			w.powers[s*w.groups+g].SetPowers(scores, &w.tallies[s*w.groups+g])
		}
		w.charge(Softmax)
	}
	for s := range w.count {
		strip.Weigh(w.powers[s*w.groups:][:w.groups], w.tallies[s*w.groups:][:w.groups])
	}
	w.charge(Softmax)
	for i := range headPanels {
		strip.Product(w.y[i*strip.Width:], yStride, w.values[(head*headPanels+i)*w.groups:][:w.groups], w.powers, w.groups, w.count, &noBias)
	}
	w.charge(Attention)
}
