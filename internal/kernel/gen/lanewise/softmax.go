package lanewise

// powers holds the first of the six registers of power's constants.
const powers V = 10

func (m writer) preparePowers() {
	m.floats(powers, -40, magic, 0.055171874, 0.24261164, 0.693261, 0.99992804)
}

// power sets register 2 to two to the power of register 0, which is not positive.
func (m writer) power() {
	m.Do(Max, 0, 0, powers)
	m.Do(Add, 1, 0, powers+1)
	m.Do(Sub, 2, 1, powers+1)
	m.Do(Sub, 0, 0, 2)
	m.cubic(2, 0, powers+2)
	m.ShiftLeft(1, 1, 23)
	m.Do(AddInt, 2, 2, 1)
}

func (m writer) exponentiate() {
	m.Routine(Signature{"exponentiate", "dst *Block, tally *Tally, x *Group"}, func() {
		const highest, sum V = 8, 9
		dst, tally, x := m.Param("dst"), m.Param("tally"), m.Param("x")
		for i := range V(8) {
			m.Load(highest+i, x, int(i)*Row)
		}
		m.Advance(x, 8*Row)
		m.rows(Depth-8, 8, func() {
			for i := range V(8) {
				m.Load(0, x, int(i)*Row)
				m.Do(Max, highest+i, highest+i, 0)
			}
		}, x)
		m.Advance(x, -8*Row)
		m.fold(Max, highest)
		m.fold(Max, highest+4)
		m.Do(Max, highest, highest, highest+4)
		m.Store(highest, tally, 0)

		m.preparePowers()
		m.floats(peak, 1, 0, 0)
		m.float(sum, 0)
		m.rows(Depth, 4, func() {
			for i := range 4 {
				m.Load(0, x, i*Row)
				m.Do(Sub, 0, 0, highest)
				m.power()
				m.Store(2, x, i*Row)
				m.Do(Add, sum, sum, 2)
				m.Do(MulAdd, energy+V(i/2), 2, 2)
			}
		}, x)
		m.Store(sum, tally, Row)
		m.scale(dst, 127, 150)
		m.pack(dst, x, m.Number(Depth), 0, func(V) {})
	})
}

func (m writer) weigh() {
	m.Routine(Signature{"weigh", "blocks []Block, tallies []Tally"}, func() {
		const highest, total, one V = 4, 5, 6
		each := func(body func(tally R)) {
			tally := m.Param("tallies")
			m.Repeat(m.Len("tallies"), 1, func() {
				m.Load(0, tally, 0)
				body(tally)
				m.Advance(tally, 2*Row)
			})
		}
		m.preparePowers()
		m.floats(highest, -3e38, 0, 1)
		each(func(R) { m.Do(Max, highest, highest, 0) })
		each(func(tally R) {
			m.Do(Sub, 0, 0, highest)
			m.power()
			m.Store(2, tally, 0)
			m.Load(3, tally, Row)
			m.Do(MulAdd, total, 2, 3)
		})
		m.Do(Div, total, one, total)
		block := m.Param("blocks")
		each(func(R) {
			m.Do(Mul, 0, 0, total)
			m.Load(1, block, ScaleAt)
			m.Do(Mul, 0, 0, 1)
			m.Store(0, block, ScaleAt)
			m.Advance(block, BlockSize)
		})
	})
}
