package lanewise

// magic, added to a small float, leaves the nearest integer in the low bits.
const (
	magic     = 3 << 22
	magicBits = 0x4b400000
	signless  = 0x7fffffff
)

func (m writer) normalise() {
	m.Routine(Signature{"normalise", "dst []Lanes, src []Lanes, terms *[2]float32"}, func() {
		const mean, spread, x, share, one V = 0, 4, 8, 9, 10
		each := func(body func(i V), others ...R) {
			src := m.Param("src")
			m.Repeat(m.Len("src"), 4, func() {
				for i := range V(4) {
					m.Load(x, src, int(i)*Row)
					body(i)
				}
				for _, p := range append(others, src) {
					m.Advance(p, 4*Row)
				}
			})
		}
		terms := m.Param("terms")
		m.floats(0, 0, 0, 0, 0, 0, 0, 0, 0)
		m.Broadcast(share, terms, 0)
		each(func(i V) { m.Do(Add, mean+i, mean+i, x) })
		m.fold(Add, mean)
		m.Do(Mul, mean, mean, share)
		each(func(i V) {
			m.Do(Sub, x, x, mean)
			m.Do(MulAdd, spread+i, x, x)
		})
		m.fold(Add, spread)
		m.Broadcast(x, terms, 4)
		m.Do(Horner, spread, share, x)
		m.Sqrt(spread, spread)
		m.float(one, 1)
		m.Do(Div, spread, one, spread)
		dst := m.Param("dst")
		each(func(i V) {
			m.Do(Sub, x, x, mean)
			m.Do(Mul, x, x, spread)
			m.Store(x, dst, int(i)*Row)
		}, dst)
	})
}

func (m writer) gelu() {
	m.Routine(Signature{"gelu", "x *Group"}, func() {
		const x, a, q, mask, zero, reach, coefficients V = 0, 1, 2, 3, 4, 5, 6
		m.Splat(mask, signless)
		m.floats(zero, 0, 4.5, 0.0053562182, -0.04058207, -0.086636086, 0.91620935)
		p := m.Param("x")
		m.rows(Depth, 4, func() {
			for i := range 4 {
				m.Load(x, p, i*Row)
				m.Do(And, a, x, mask)
				m.Do(Min, a, a, reach)
				m.cubic(q, a, coefficients)
				for range 3 {
					m.Do(Mul, q, q, q)
				}
				m.Do(Max, x, x, zero)
				m.Do(MulSub, x, a, q)
				m.Store(x, p, i*Row)
			}
		}, p)
	})
}

func (m writer) project() {
	m.Routine(Signature{"project", "dst *[ProjectRows]Lanes, weights []float32, x []Lanes"}, func() {
		const rows, x, weight = 8, 8, 9
		dst, weights, src := m.Param("dst"), m.Param("weights"), m.Param("x")
		for i := range rows {
			m.Load(V(i), dst, i*Row)
		}
		m.Repeat(m.Len("x"), 1, func() {
			m.Load(x, src, 0)
			for i := range rows {
				m.Broadcast(weight, weights, 4*i)
				m.Do(MulAdd, V(i), x, weight)
			}
			m.Advance(src, Row)
			m.Advance(weights, 4*rows)
		})
		for i := range rows {
			m.Store(V(i), dst, i*Row)
		}
	})
}

// rotate takes the Hadamard transform of 64 rows as two rounds of eight transforms of eight.
func (m writer) rotate() {
	m.Routine(Signature{"rotate", "dst *Group, src *Group, gain *[Depth]float32"}, func() {
		dst, src, gain := m.Param("dst"), m.Param("src"), m.Param("gain")
		m.rows(Depth, 8, func() {
			for i := range 8 {
				m.Load(V(i), src, i*Row)
				m.Broadcast(8, gain, 4*i)
				m.Do(Mul, V(i), V(i), 8)
			}
			m.butterflies(dst, Row)
			m.Advance(gain, 4*8)
		}, dst, src)
		m.rows(8, 1, func() {
			for i := range 8 {
				m.Load(V(i), dst, 8*i*Row)
			}
			m.butterflies(dst, 8*Row)
		}, dst)
	})
}

// butterflies transforms the first eight registers, and stores them step apart.
func (m writer) butterflies(dst R, step int) {
	v, spare := []V{0, 1, 2, 3, 4, 5, 6, 7}, V(8)
	for span := 1; span < 8; span *= 2 {
		for i := range v {
			if i&span == 0 {
				m.Do(Sub, spare, v[i], v[i+span])
				m.Do(Add, v[i], v[i], v[i+span])
				v[i+span], spare = spare, v[i+span]
			}
		}
	}
	for i := range v {
		m.Store(v[i], dst, i*step)
	}
}
