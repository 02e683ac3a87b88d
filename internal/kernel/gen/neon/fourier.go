package main

import "math"

// The sizes of the types in package kernel's fourier.go and maxplus.go.
const tileSide, pointSize, moves = 16, 64, 10

func fourierKernels() {
	fft16()
	multiplyBand()
	spreadRow()
}

// fft4 transforms four lanes of the points first, first+step and so on at R0, and turns
// frequency k by k*turn sixteenths.
func fft4(first, step, turn int) {
	// A complex number is the vector of its real part, and then the next.
	const a, b, c, d, sum, diff, odd, turned, cos, sin = 0, 2, 4, 6, 8, 10, 12, 14, 16, 17
	for i := range 8 {
		load(i, 0, (first+i/2*step)*pointSize+i%2*pointSize/2)
	}
	both := func(op instruction, dst, x, y int) {
		op.on(dst, x, y)
		op.on(dst+1, x+1, y+1)
	}
	both(fadd, sum, a, c)
	both(fsub, diff, a, c)
	both(fadd, odd, b, d)
	fsub.on(turned, b+1, d+1)
	fsub.on(turned+1, d, b)
	both(fadd, a, sum, odd)
	both(fadd, b, diff, turned)
	both(fsub, c, sum, odd)
	both(fsub, d, diff, turned)
	for k := range 4 {
		out := 2 * k
		if k*turn != 0 {
			s, c := math.Sincos(-2 * math.Pi * float64(k*turn) / tileSide)
			splat(cos, math.Float32bits(float32(c)))
			splat(sin, math.Float32bits(float32(s)))
			fmul.on(sum, out, cos)
			fmls.on(sum, out+1, sin)
			fmul.on(sum+1, out+1, cos)
			fmla.on(sum+1, out, sin)
			out = sum
		}
		store(out, 0, (first+k*step)*pointSize)
		store(out+1, 0, (first+k*step)*pointSize+pointSize/2)
	}
}

func fft16() {
	function("fft16", "v *line", func() {
		emit("MOVD $8, R1")
		repeat(1, 4, func() {
			for i := range 4 {
				fft4(i, 4, i)
			}
			for k := range 4 {
				fft4(4*k, 1, 0)
			}
			advance(0, 16)
		})
	})
}

func multiplyBand() {
	function("multiplyBand", "dst *[4][16]float32, rows, weights *int16, units, unit *float32", func() {
		zero(16, 16)
		for row := range 4 {
			emit("ADD $%d, R1, R%d", 4*blockChannels*row, 8+row)
		}
		emit("MOVD $%d, R5", blockChannels)
		repeat(5, 1, func() {
			nextPairs(2)
			for row := range 4 {
				emit("VLD2R.P 4(R%d), [V4.H8, V5.H8]", 8+row)
				addPairs(16 + 4*row)
			}
		})
		nextFloats(3)
		broadcast(4, 4)
		for i := range 16 {
			if i < 4 {
				fmul.on(i, i, 4)
			}
			scvtf.on(16+i, 16+i)
			fmul.on(16+i, 16+i, i%4)
			store(16+i, 0, 16*i)
		}
	})
}

func spreadRow() {
	function("spreadRow", "dst *float32, cells int, src *float32, cellStep, moveStep int, gains *Gains", func() {
		for i := range 2 * moves {
			load(8+i, 5, 16*i)
		}
		repeat(1, 1, func() {
			emit("MOVD R2, R8")
			for m := range moves {
				emit("VLD1 (R8), [V2.S4, V3.S4]")
				emit("ADD R4, R8")
				for i := range 2 {
					if m == 0 {
						fadd.on(i, 2+i, 8+i)
						continue
					}
					fadd.on(2+i, 2+i, 8+2*m+i)
					fmax.on(i, i, 2+i)
				}
			}
			emit("VST1.P [V0.S4, V1.S4], 32(R0)")
			emit("ADD R3, R2")
		})
	})
}
