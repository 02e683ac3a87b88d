package main

import (
	"fmt"

	"github.com/hierdet/hdet/internal/kernel/gen/lanewise"
)

// stripKernels emits the routines of package strip.
func stripKernels() {
	m := new(machine)
	lanewise.Kernels(m)
	m.product("NEON", m.widening)
	m.product("Dot", m.dotting)
}

// machine is a lanewise.Machine. R16 holds the offset of the lanes at work, and R17 and V31 are scratch.
type machine struct {
	signature lanewise.Signature
	used      lanewise.R
}

func (m *machine) declare(s lanewise.Signature, suffix string, body func()) {
	m.signature, m.used, labels = s, 0, 0
	_, size := s.List()
	stubs.WriteString(s.Stub(suffix))
	fmt.Fprintf(&text, "\n// func %s%s(%s)\nTEXT ·%[1]s%[2]s(SB), NOSPLIT, $0-%[4]d\n", s.Name, suffix, s.Params, size)
	body()
	emit("RET")
}

func (m *machine) Routine(s lanewise.Signature, body func()) {
	m.declare(s, "NEON", func() {
		emit("MOVD $0, R16")
		text.WriteString("lanes:\n")
		body()
		advance(16, 16)
		emit("CMP $%d, R16", lanewise.Row)
		emit("BLT lanes")
	})
}

// fresh loads an operand into the next free register.
func (m *machine) fresh(format string, args ...any) lanewise.R {
	if m.used == 16 {
		panic("out of integer registers")
	}
	emit("MOVD %s, R%d", fmt.Sprintf(format, args...), m.used)
	m.used++
	return m.used - 1
}

// argument loads a parameter as it is.
func (m *machine) argument(name string) lanewise.R {
	p := m.signature.Find(name)
	if p.Slice() {
		name += "_base"
	}
	return m.fresh("%s+%d(FP)", name, p.Offset)
}

func (m *machine) Param(name string) lanewise.R {
	r := m.argument(name)
	if m.signature.Find(name).HasLanes() {
		emit("ADD R16, R%d", r)
	}
	return r
}

func (m *machine) Len(name string) lanewise.R {
	return m.fresh("%s_len+%d(FP)", name, m.signature.Find(name).Offset+8)
}

func (m *machine) Number(n int) lanewise.R                    { return m.fresh("$%d", n) }
func (m *machine) Repeat(n lanewise.R, step int, body func()) { repeat(int(n), step, body) }

func (m *machine) Advance(r lanewise.R, step int) {
	if step < 0 {
		emit("SUB $%d, R%d", -step, r)
		return
	}
	advance(int(r), step)
}

func (m *machine) Load(d lanewise.V, base lanewise.R, offset int)  { load(int(d), int(base), offset) }
func (m *machine) Store(a lanewise.V, base lanewise.R, offset int) { store(int(a), int(base), offset) }
func (m *machine) Splat(d lanewise.V, word uint32)                 { splat(int(d), word) }
func (m *machine) Move(d, a lanewise.V)                            { emit("VMOV V%d.B16, V%d.B16", a, d) }
func (m *machine) Sqrt(d, a lanewise.V)                            { fsqrt.on(int(d), int(a)) }
func (m *machine) ShiftLeft(d, a lanewise.V, bits int)             { emit("VSHL $%d, V%d.S4, V%d.S4", bits, a, d) }

func (m *machine) Broadcast(d lanewise.V, base lanewise.R, offset int) {
	emit("ADD $%d, R%d, R17", offset, base)
	broadcast(int(d), 17)
}

func (m *machine) Do(op lanewise.Op, d, a, b lanewise.V) {
	if op == lanewise.Horner {
		m.Move(31, b)
		fmla.on(31, int(d), int(a))
		m.Move(d, 31)
		return
	}
	[...]instruction{
		lanewise.Add: fadd, lanewise.Sub: fsub, lanewise.Mul: fmul, lanewise.Div: fdiv, lanewise.Max: fmax, lanewise.Min: fmin,
		lanewise.MulAdd: fmla, lanewise.MulSub: fmls, lanewise.AddInt: add, lanewise.SubInt: sub, lanewise.And: and, lanewise.Xor: eor,
	}[op].on(int(d), int(a), int(b))
}

// product emits strip's product of one panel. multiply leaves the integer sums of four rows
// of a group in V0 to V15, a row after a row. Right codes are below 128, so they count as signed.
func (m *machine) product(suffix string, multiply func(left, right lanewise.R)) {
	m.declare(lanewise.Product, suffix, func() {
		const scales, rowScale, out = 16, 20, 21
		c, cStep, strip, rightStep := m.argument("c"), m.argument("cStride"), m.argument("right"), m.argument("rightStride")
		emit("LSL $6, R%d", cStep)
		emit("MUL R%d, R%d", m.Number(lanewise.BlockSize), rightStep)
		m.Repeat(m.argument("strips"), 1, func() {
			left, right, bias := m.argument("left"), m.fresh("R%d", strip), m.argument("bias")
			for i := range 16 {
				m.Broadcast(out, bias, 4*i)
				for j := range 4 {
					m.Store(out, c, i*lanewise.Row+16*j)
				}
			}
			m.Repeat(m.Len("left"), 1, func() {
				m.Repeat(m.Number(16), 4, func() {
					multiply(left, right)
					for j := range 4 {
						load(scales+j, int(right), lanewise.ScaleAt+16*j)
					}
					for row := range 4 {
						m.Broadcast(rowScale, left, lanewise.ScaleAt+4*row)
						for j := range 4 {
							sum := 4*row + j
							scvtf.on(sum, sum)
							fmul.on(sum, sum, rowScale)
							load(out+j, int(c), row*lanewise.Row+16*j)
							fmla.on(out+j, sum, scales+j)
							store(out+j, int(c), row*lanewise.Row+16*j)
						}
					}
					m.Advance(left, 16)
					m.Advance(c, 4*lanewise.Row)
				})
				m.Advance(left, lanewise.BlockSize-lanewise.Row)
				m.Advance(right, lanewise.BlockSize)
				m.Advance(c, -16*lanewise.Row)
			})
			emit("ADD R%d, R%d", cStep, c)
			emit("ADD R%d, R%d", rightStep, strip)
		})
	})
}

// dotting multiplies with the dot product extension.
func (m *machine) dotting(left, right lanewise.R) {
	const operands, weights = 16, 20
	load(weights, int(left), lanewise.OffsetAt)
	for sum := range 16 {
		emit("VDUP V%d.S[%d], V%d.S4", weights, sum/4, sum)
	}
	for step := range lanewise.Depth / 4 {
		load(weights, int(left), step*lanewise.Row)
		for j := range 4 {
			load(operands+j, int(right), step*lanewise.Row+16*j)
		}
		for sum := range 16 {
			sdotByElement(sum/4).on(sum, operands+sum%4, weights)
		}
	}
}

// widening multiplies into 16 bits, two rows at a time, with a sum for each of a lane's four
// bytes. Adding neighbours gives the halves, and adding those the whole.
func (m *machine) widening(left, right lanewise.R) {
	const operands, weights = 24, 28
	for row := 0; row < 4; row += 2 {
		first := 4 * row
		zero(first, 16)
		for step := range lanewise.Depth / 4 {
			for j := range 4 {
				load(operands+j, int(right), step*lanewise.Row+16*j)
			}
			for r := range 2 {
				m.Broadcast(lanewise.V(weights+r), left, step*lanewise.Row+4*(row+r))
				for i := range 8 {
					smlalBytes[i%2].on(first+8*r+i, operands+i/2, weights+r)
				}
			}
		}
		for i := range 8 {
			if i%4 == 0 {
				m.Broadcast(weights, left, lanewise.HalvesAt+4*(row+i/4))
			}
			addpHalves.on(first+i, first+2*i, first+2*i+1)
			addHalves.on(first+i, first+i, weights)
			saddlp.on(first+i, first+i)
		}
	}
}
