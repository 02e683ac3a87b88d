package main

// The sizes of the types in package kernel's sketch.go.
const patchRows, runSide, quads, blockChannels = 7, 6, 4, 32

func scanKernels() {
	scoreWindows("scoreBytes", "int32", "int8", addp, func() {
		emit("VLD1 (R5), [V0.B16, V1.B16]")
		for i := range 4 {
			widenSignedBytes[i%2].on(4+i, i/2)
		}
	}, func(sum int) {
		emit("VLD1 (R13), [V0.B16, V1.B16]")
		for i := range 4 {
			widenBytes[i%2].on(2, i/2)
			smlalHalves[0].on(sum, 2, 4+i)
			smlalHalves[1].on(sum+4, 2, 4+i)
		}
	})
	scoreWindows("scoreFloats", "float32", "float32", faddp, func() { emit("VLD1 (R5), [V4.S4, V5.S4]") }, func(sum int) {
		emit("VLD1 (R13), [V1.B8]")
		widenBytes[0].on(1, 1)
		toFloats(0, 1)
		fmla.on(sum, 0, 4)
		fmla.on(sum+4, 1, 5)
	})
	scoreRun()
	project()
}

// scoreWindows applies one filter to four windows. weigh loads a step's weights from R5, and
// accumulate adds the cells at R13 to two vectors, sum and sum+4.
func scoreWindows(name, score, weight string, pairwise instruction, weigh func(), accumulate func(sum int)) {
	function(name, "sums *[4]"+score+", starts *int, cells *uint8, steps *int32, n int, weights *"+weight+", stride int", func() {
		for w := range 4 {
			emit("MOVD %d(R1), R%d", 8*w, 8+w)
			emit("ADD R2, R%d", 8+w)
		}
		zero(16, 8)
		repeat(4, 1, func() {
			emit("MOVW.P 4(R3), R12")
			weigh()
			emit("ADD R6, R5")
			for w := range 4 {
				emit("ADD R12, R%d, R13", 8+w)
				accumulate(16 + w)
			}
		})
		for w := range 4 {
			pairwise.on(16+w, 16+w, 20+w)
		}
		sumFour(pairwise, 16)
		store(16, 0, 0)
	})
}

// scoreRun keeps a 16-bit sum for each channel of each window. A sketch's bytes are below
// 128, so they may be taken as signed.
func scoreRun() {
	function("scoreRun", "scores *float32, cells *uint8, stride int, weights *int8, cols, rows int, unit *float32", func() {
		zero(4, 4*patchRows)
		repeat(4, 1, func() {
			emit("MOVD R1, R8")
			emit("MOVD R3, R9")
			emit("MOVD R5, R10")
			repeat(10, 1, func() {
				emit("VLD1R.P 4(R9), [V2.S4]")
				emit("MOVD R8, R11")
				for y := range patchRows {
					emit("VLD1 (R11), [V0.B16, V1.B16]")
					emit("ADD R2, R11")
					for i := range 4 {
						smlalBytes[i%2].on(4+4*y+i, i/2, 2)
					}
				}
				emit("ADD R2, R8")
			})
			advance(1, 4)
			advance(3, 4*runSide)
		})
		broadcast(2, 6)
		for i := range 2 * patchRows {
			saddlp.on(0, 4+2*i)
			saddlp.on(1, 5+2*i)
			addp.on(0, 0, 1)
			scvtf.on(0, 0)
			fmul.on(0, 0, 2)
			load(1, 0, 16*i)
			fadd.on(0, 0, 1)
			store(0, 0, 16*i)
		}
	})
}

// nextPairs loads 16 pairs of halfwords, and moves past them. V0 and V2 get the first of each
// pair, and V1 and V3 the second.
func nextPairs(base int) {
	emit("VLD2.P 32(R%d), [V0.H8, V1.H8]", base)
	emit("VLD2.P 32(R%d), [V2.H8, V3.H8]", base)
}

// addPairs adds the products of those pairs with V4 and V5 to four vectors.
func addPairs(first int) {
	for part := range 2 {
		for i := range 4 {
			smlalHalves[i%2].on(first+i, i&2+part, 4+part)
		}
	}
}

func project() {
	function("project", "dst *uint8, stride int, cells *uint8, n int, weights *int16, bias *int32", func() {
		zero(7, 1)
		repeat(3, 1, func() {
			emit("VLD1 (R5), [V8.S4, V9.S4, V10.S4, V11.S4]")
			emit("MOVD R4, R8")
			emit("MOVD $%d, R9", blockChannels)
			repeat(9, 2, func() {
				nextPairs(8)
				emit("VLD2R.P 2(R2), [V4.B8, V5.B8]")
				widenBytes[0].on(4, 4)
				widenBytes[0].on(5, 5)
				addPairs(8)
			})
			for i := range 4 {
				narrowWordsBy10[i%2].on(i/2, 8+i)
			}
			narrowHalves[0].on(2, 0)
			narrowHalves[1].on(2, 1)
			smaxBytes.on(2, 2, 7)
			emit("MOVD R0, R8")
			for q := range quads {
				emit("VST1 V2.S[%d], (R8)", q)
				emit("ADD R1, R8")
			}
			advance(0, 4)
		})
	})
}
