package main

func vectorKernels() {
	for _, x := range []struct {
		suffix, element string
		next            func(base int)
	}{{"", "float32", nextFloats}, {"Bytes", "uint8", nextBytes}} {
		function("dot"+x.suffix, "sums *[4]float32, w *float32, x *"+x.element+", n int", func() {
			zero(8, 4)
			repeat(3, 16, func() {
				x.next(2)
				emit("VLD1.P 64(R1), [V4.S4, V5.S4, V6.S4, V7.S4]")
				for i := range 4 {
					fmla.on(8+i, i, 4+i)
				}
			})
			sumFour(faddp, 8)
			store(8, 0, 0)
		})
		function("axpy"+x.suffix, "y, a *float32, x *"+x.element+", n int", func() {
			broadcast(8, 1)
			repeat(3, 16, func() {
				x.next(2)
				emit("VLD1 (R0), [V4.S4, V5.S4, V6.S4, V7.S4]")
				for i := range 4 {
					fmla.on(4+i, i, 8)
				}
				emit("VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], 64(R0)")
			})
		})
	}
	outerTile()
}

// nextFloats and nextBytes load 16 values into V0 to V3, and move past them.
func nextFloats(base int) { emit("VLD1.P 64(R%d), [V0.S4, V1.S4, V2.S4, V3.S4]", base) }

func nextBytes(base int) {
	emit("VLD1.P 16(R%d), [V3.B16]", base)
	for half := range 2 {
		widenBytes[half].on(1+2*half, 3)
		toFloats(2*half, 1+2*half)
	}
}

// toFloats converts eight halfwords into the vectors first and first+1.
func toFloats(first, halves int) {
	for i := range 2 {
		widenHalves[i].on(first+i, halves)
		scvtf.on(first+i, first+i)
	}
}

func outerTile() {
	const rows = 6
	function("outerTile", "sums *[96]float32, rows *[6]*float32, step int, panel *float32, depth int", func() {
		for r := range rows {
			emit("MOVD %d(R1), R%d", 8*r, 8+r)
		}
		zero(8, 4*rows)
		repeat(4, 1, func() {
			nextFloats(3)
			for r := range rows {
				broadcast(4+r%4, 8+r)
				emit("ADD R2, R%d", 8+r)
				for i := range 4 {
					fmla.on(8+4*r+i, i, 4+r%4)
				}
			}
		})
		for i := range 4 * rows {
			store(8+i, 0, 16*i)
		}
	})
}
