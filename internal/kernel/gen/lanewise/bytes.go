package lanewise

// Registers that the stages of quantising hand to each other. Registers 0 to 3 are scratch.
const (
	peak    V = 4 // the largest magnitude
	energy  V = 5 // and the next: the sums of squares of the two halves
	inverse V = 7 // of the scale
)

func (m writer) quantise() {
	m.Routine(Signature{"quantiseLeft", "dst *Block, x *Group"}, func() {
		const sums, zero, low V = 12, 0, 1
		dst, x := m.Param("dst"), m.Param("x")
		m.measure(x)
		m.scale(dst, 127, 211)
		m.floats(sums, 0, 0)
		m.pack(dst, x, m.Number(Depth), 128, func(i V) { m.Do(AddInt, sums+i/2, sums+i/2, i) })
		// Times 64, the 32 copies of magic's bits in each sum fall off the top.
		m.float(zero, 0)
		for half := range V(2) {
			m.ShiftLeft(sums+half, sums+half, 6)
			m.Do(SubInt, sums+half, zero, sums+half)
		}
		m.Advance(dst, -ScaleAt)
		m.Do(AddInt, 2, sums, sums+1)
		m.Store(2, dst, OffsetAt)
		m.Splat(low, 0xffff)
		m.Do(And, sums, sums, low)
		m.ShiftLeft(sums+1, sums+1, 16)
		m.Do(Xor, sums, sums, sums+1)
		m.Store(sums, dst, HalvesAt)
	})
	m.Routine(Signature{"quantiseRight", "dst *Block, x *Group"}, func() {
		dst, x := m.Param("dst"), m.Param("x")
		m.measure(x)
		m.scale(dst, 63, 150)
		m.pack(dst, x, m.Number(Depth), 64, func(V) {})
	})
}

// measure finds the peak and the energies of a group.
func (m writer) measure(x R) {
	const mask, peaks, squares V = 1, 8, 12
	m.Splat(mask, signless)
	m.floats(peaks, 0, 0, 0, 0, 0, 0, 0, 0)
	m.rows(Depth, 8, func() {
		for i := range V(8) {
			m.Load(0, x, int(i)*Row)
			m.Do(MulAdd, squares+i%4, 0, 0)
			m.Do(And, 0, 0, mask)
			m.Do(Max, peaks+i%4, peaks+i%4, 0)
		}
	}, x)
	m.fold(Max, peaks)
	m.Move(peak, peaks)
	m.Do(Add, energy, squares, squares+1)
	m.Do(Add, energy+1, squares+2, squares+3)
}

// scale stores the least scale that keeps codes within limit and each half within norm.
func (m writer) scale(dst R, limit, norm float32) {
	m.floats(0, 1/limit, 1/norm, 1e-12, 1)
	m.Do(Max, energy, energy, energy+1)
	m.Sqrt(energy, energy)
	m.Do(Mul, energy, energy, 1)
	m.Do(Mul, peak, peak, 0)
	m.Do(Max, peak, peak, 2)
	m.Do(Max, peak, peak, energy)
	m.Store(peak, dst, ScaleAt)
	m.Do(Div, inverse, 3, peak)
}

// pack rounds n rows times inverse, and writes each four as one row of bytes with offset
// added; an offset of 128 is taken off again, which leaves signed bytes. It calls rounded
// with the register that holds each row plus magic, and moves both pointers on.
func (m writer) pack(dst, x, n R, offset uint32, rounded func(V)) {
	const round, fix, signs V = 8, 9, 10
	m.float(round, magic)
	m.Splat(fix, offset*0x01010101-(magicBits+magicBits<<8)&0xffffffff)
	m.Splat(signs, 0x80808080)
	m.Repeat(n, 8, func() {
		for word := range 2 {
			for i := range V(4) {
				m.Load(i, x, (4*word+int(i))*Row)
				m.Do(Horner, i, inverse, round)
				if rounded(i); i > 0 {
					m.ShiftLeft(i, i, 8*int(i))
				}
			}
			m.fold(AddInt, 0)
			m.Do(AddInt, 0, 0, fix)
			if offset == 128 {
				m.Do(Xor, 0, 0, signs)
			}
			m.Store(0, dst, word*Row)
		}
		m.Advance(x, 8*Row)
		m.Advance(dst, 2*Row)
	})
}

func (m writer) round() {
	m.Routine(Signature{"round", "dst []Quads, x []Lanes, scale *float32"}, func() {
		const least, most V = 12, 13
		m.Broadcast(inverse, m.Param("scale"), 0)
		m.floats(least, magic-127, magic+127)
		m.pack(m.Param("dst"), m.Param("x"), m.Len("x"), 128, func(i V) {
			m.Do(Max, i, i, least)
			m.Do(Min, i, i, most)
		})
	})
}
