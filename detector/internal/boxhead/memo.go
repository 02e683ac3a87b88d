package boxhead

import (
	"hash/maphash"
	"slices"
	"sync"
	"unsafe"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// Memo keeps what one head made of photos, since training visits each several times. It is safe to share.
type Memo struct {
	mu      sync.Mutex
	room    int
	seed    maphash.Seed
	entries map[memoKey]prediction
}

type memoKey struct {
	cells  uint64
	grid   backbone.Grid
	region imaging.Box
}

type prediction struct {
	guesses   []guess
	proposals []Proposal
}

// NewMemo returns one that takes up to so many bytes.
func NewMemo(room int) *Memo {
	return &Memo{room: room, seed: maphash.MakeSeed(), entries: map[memoKey]prediction{}}
}

// Predict is [Predictor.Predict] with the usual limit. A nil Memo keeps nothing.
func (m *Memo) Predict(p *Predictor, cells *backbone.Cells, region imaging.Box) []Proposal {
	if m == nil {
		return p.Predict(cells, region, 0)
	}
	last := cells.Depth[backbone.Depths-1]
	key := memoKey{maphash.Bytes(m.seed, unsafe.Slice((*byte)(unsafe.Pointer(&last[0])), len(last))), cells.Grid, region}
	m.mu.Lock()
	known, found := m.entries[key]
	m.mu.Unlock()
	if found {
		p.region, p.pass.grid = region, cells.Grid
		p.pass.guesses, p.proposals = append(p.pass.guesses[:0], known.guesses...), append(p.proposals[:0], known.proposals...)
		return p.proposals
	}
	p.Predict(cells, region, 0)
	size := len(p.pass.guesses)*int(unsafe.Sizeof(guess{})) + len(p.proposals)*int(unsafe.Sizeof(Proposal{}))
	m.mu.Lock()
	defer m.mu.Unlock()
	if size <= m.room {
		m.room, m.entries[key] = m.room-size, prediction{slices.Clone(p.pass.guesses), slices.Clone(p.proposals)}
	}
	return p.proposals
}
