package copies

import (
	"cmp"
	"math/bits"
	"slices"
)

const (
	quarterBits = 16
	// mostBits is the most in which the hashes of two copies differ.
	mostBits = 12
	// A fixed camera gives many pictures one hash. These limits keep the work for each bounded.
	mostInBucket, mostCompared = 512, 64
)

// An index lists pictures by each quarter of their hashes.
type index struct {
	prints  []*fingerprint
	buckets map[uint32][]entry
	near    []neighbour
}

type entry struct {
	hash uint64
	at   int
}

type neighbour struct {
	distance, at int
	kind         Kind
}

func newIndex(prints []*fingerprint) *index {
	return &index{prints: prints, buckets: map[uint32][]entry{}}
}

func bucket(hash uint64, quarter int) uint32 {
	return uint32(quarter)<<quarterBits | uint32(uint16(hash>>(quarter*quarterBits)))
}

func (x *index) add(at int) {
	hash := x.prints[at].hash
	for quarter := range 4 {
		key := bucket(hash, quarter)
		x.buckets[key] = append(x.buckets[key], entry{hash, at})
	}
}

// match returns the listed picture whose thumbnail agrees best with that of another, or else that other.
func (x *index) match(at int) Copy {
	p := x.prints[at]
	x.near = x.near[:0]
	x.gather(p.hash, Near)
	x.gather(p.hash^mirrorBits, Mirrored)
	slices.SortFunc(x.near, func(a, b neighbour) int { return cmp.Or(a.distance-b.distance, a.at-b.at, int(a.kind-b.kind)) })
	x.near = slices.Compact(x.near)
	best, least := Copy{Of: at}, mostNoise
	for _, n := range x.near[:min(len(x.near), mostCompared)] {
		if noise := compare(x.prints[n.at].thumbnail, p.thumbnail, n.kind == Mirrored); noise < least {
			best, least = Copy{n.at, n.kind}, noise
		}
	}
	return best
}

func (x *index) gather(hash uint64, kind Kind) {
	for quarter := range 4 {
		for bit := range quarterBits + 1 {
			entries := x.buckets[bucket(hash, quarter)^1<<bit>>1]
			for _, e := range entries[max(len(entries)-mostInBucket, 0):] {
				if distance := bits.OnesCount64(e.hash ^ hash); distance <= mostBits {
					x.near = append(x.near, neighbour{distance, e.at, kind})
				}
			}
		}
	}
}
