package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	windowBatch = 48
	scoreParams = "scores *float32, starts *int, count int, cells *uint8, steps *int32, stepCount int"
)

// scoreTile is a register tile of filters x windows sums; sum f*windows+w belongs to
// filter f and window w.
type scoreTile struct{ filters, windows int }

func bankKernels() {
	for _, t := range []scoreTile{{1, 8}, {2, 6}} {
		t.scoreBytes()
		t.scoreBytesVNNI()
	}
	for _, t := range []scoreTile{{1, 8}, {2, 6}, {3, 4}} {
		t.scoreFloats()
	}
}

// each emits body for every tile of a batch, giving it the address of each window,
// and stores the sums that it returns. finish turns four sums of a filter into scores.
func (t scoreTile) each(body func(windows []scalar) []vector, add func(...op.Op), finish func(sums reg.Register, filter int) reg.Register) {
	top, first := label("tile"), counter()
	place(top)
	starts, cells, windows := param("starts"), param("cells"), make([]scalar, t.windows)
	for w := range windows {
		windows[w] = clone(indexed(starts, first, 8, 8*w))
		asm.ADDQ(cells, windows[w])
	}
	sums, scores := body(windows), param("scores")
	out := func(f, w int) op.Mem { return indexed(scores, first, 4, 4*(f*windowBatch+w)) }
	whole := t.windows &^ 3
	for f := range t.filters {
		for w := 0; w < whole; w += 4 {
			asm.VMOVUPS(finish(sumFour(sums[f*t.windows+w:], add), f), out(f, w))
		}
	}
	if whole < t.windows { // two filters with two windows each are left
		rest := sumFour([]vector{sums[whole], sums[whole+1], sums[t.windows+whole], sums[t.windows+whole+1]}, add)
		asm.VMOVLPS(finish(rest, 0), out(0, whole))
		asm.VMOVHPS(finish(rest, 1), out(1, whole))
	}
	advance(first, t.windows)
	asm.CMPQ(first, paramAddress("count"))
	asm.JL(top)
}

// steps emits the loop over the steps from *step up to end. accumulate adds one
// window's cells, times the weights of each filter, to that window's sums.
func (t scoreTile) steps(step, end, weights scalar, windows []scalar, accumulate func(window int, cells op.Mem, weights []vector)) {
	top, offset := label("step"), asm.GP64()
	place(top)
	asm.MOVLQSX(at(step, 0), offset)
	ws := make([]vector, t.filters)
	for f := range ws {
		ws[f] = load(at(weights, 32*f))
	}
	for w, window := range windows {
		accumulate(w, indexed(window, offset, 1, 0), ws)
	}
	advance(weights, 32*t.filters)
	advance(step, 4)
	asm.CMPQ(step, end)
	asm.JB(top)
}

// scoreBytes sums in 16 bits for a period of steps, then adds into 32-bit sums on the stack.
func (t scoreTile) scoreBytes() {
	function(fmt.Sprint("scoreBytes", t.filters), "("+scoreParams+", weights *int8, period int, units *float32)", func() {
		n := t.filters * t.windows
		wide, last := asm.AllocLocal(32*n), asm.AllocLocal(8)
		asm.MOVQ(address(indexed(param("steps"), param("stepCount"), 4, 0)), last)
		t.each(func(windows []scalar) []vector {
			period, firstPeriod, done := label("period"), label("first"), label("done")
			step, weights, end := param("steps"), param("weights"), asm.GP64()
			place(period)
			asm.LEAQ(indexed(step, param("period"), 4, 0), end)
			asm.CMPQ(end, last)
			asm.CMOVQHI(last, end)
			sums := zeros(n)
			t.steps(step, end, weights, windows, func(w int, m op.Mem, weights []vector) {
				cells := load(m)
				for f, weight := range weights {
					sum := sums[f*t.windows+w]
					asm.VPADDW(apply(asm.VPMADDUBSW, weight, cells), sum, sum)
				}
			})
			ones := load(splatShort(1))
			for _, sum := range sums {
				asm.VPMADDWD(ones, sum, sum)
			}
			asm.SUBQ(paramAddress("steps"), end)
			asm.SHRQ(op.U8(2), end)
			asm.CMPQ(end, paramAddress("period"))
			asm.JLE(firstPeriod)
			for i, sum := range sums {
				asm.VPADDD(wide.Offset(32*i), sum, sum)
			}
			place(firstPeriod)
			asm.CMPQ(step, last)
			asm.JAE(done)
			for i, sum := range sums {
				asm.VMOVDQU(sum, wide.Offset(32*i))
			}
			asm.JMP(period)
			place(done)
			return sums
		}, asm.VPADDD, timesUnit)
	})
}

// timesUnit turns four integer sums of a filter into scores.
func timesUnit(sums reg.Register, filter int) reg.Register {
	scores, unit := asm.XMM(), asm.XMM()
	asm.VCVTDQ2PS(sums, scores)
	asm.VBROADCASTSS(at(param("units"), 4*filter), unit)
	asm.VMULPS(unit, scores, scores)
	return scores
}

// scoreBytesVNNI sums in 32 bits throughout, so it needs no periods.
func (t scoreTile) scoreBytesVNNI() {
	routine(fmt.Sprint("scoreBytes", t.filters, "VNNI"), "("+scoreParams+", weights *int8, units *float32)", func() {
		t.each(t.allSteps(load, asm.VPDPBUSD), asm.VPADDD, timesUnit)
	})
}

// allSteps returns the body of a tile whose sums stay in registers from the first step to the last.
func (t scoreTile) allSteps(read func(op.Mem) vector, multiplyAdd func(...op.Op)) func([]scalar) []vector {
	return func(windows []scalar) []vector {
		step, sums := param("steps"), zeros(t.filters*t.windows)
		end := address(indexed(step, param("stepCount"), 4, 0))
		t.steps(step, end, param("weights"), windows, func(w int, m op.Mem, weights []vector) {
			cells := read(m)
			for f, weight := range weights {
				multiplyAdd(weight, cells, sums[f*t.windows+w])
			}
		})
		return sums
	}
}

func (t scoreTile) scoreFloats() {
	function(fmt.Sprint("scoreFloats", t.filters), "("+scoreParams+", weights *float32)", func() {
		t.each(t.allSteps(widenBytes, asm.VFMADD231PS), asm.VADDPS, func(sums reg.Register, _ int) reg.Register { return sums })
	})
}
