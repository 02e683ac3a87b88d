package main

import (
	"fmt"
	"strings"
)

// instruction is a vector instruction with its registers left out. Go's assembler knows few
// of them, so they are written as words, with Arm's own syntax in a comment.
type instruction struct {
	word uint32
	// syntax has a # for the number of each register.
	syntax string
}

// on emits the instruction. Registers are in Arm's order: the destination first.
func (i instruction) on(registers ...int) {
	for k, r := range registers {
		i.word |= uint32(r) << [...]int{0, 5, 16}[k]
		i.syntax = strings.Replace(i.syntax, "v#", fmt.Sprint("v", r), 1)
	}
	emit("WORD $%#08x // %s", i.word, i.syntax)
}

const (
	words2, words3 = " v#.4s, v#.4s", " v#.4s, v#.4s, v#.4s"
	halves3        = " v#.8h, v#.8h, v#.8h"
	bytes3         = " v#.16b, v#.16b, v#.16b"
)

var (
	fadd  = instruction{0x4e20d400, "fadd" + words3}
	fsub  = instruction{0x4ea0d400, "fsub" + words3}
	fmul  = instruction{0x6e20dc00, "fmul" + words3}
	fdiv  = instruction{0x6e20fc00, "fdiv" + words3}
	fmla  = instruction{0x4e20cc00, "fmla" + words3}
	fmls  = instruction{0x4ea0cc00, "fmls" + words3}
	fmax  = instruction{0x4e20f400, "fmax" + words3}
	fmin  = instruction{0x4ea0f400, "fmin" + words3}
	faddp = instruction{0x6e20d400, "faddp" + words3}
	fsqrt = instruction{0x6ea1f800, "fsqrt" + words2}
	scvtf = instruction{0x4e21d800, "scvtf" + words2}

	add    = instruction{0x4ea08400, "add" + words3}
	eor    = instruction{0x6e201c00, "eor" + bytes3}
	sub    = instruction{0x6ea08400, "sub" + words3}
	mul    = instruction{0x4ea09c00, "mul" + words3}
	mla    = instruction{0x4ea09400, "mla" + words3}
	addp   = instruction{0x4ea0bc00, "addp" + words3}
	smax   = instruction{0x4ea06400, "smax" + words3}
	cmgt   = instruction{0x4ea03400, "cmgt" + words3}
	abs    = instruction{0x4ea0b800, "abs" + words2}
	isLess = instruction{0x4ea0a800, "cmlt" + words2 + ", #0"}
	isMore = instruction{0x4ea08800, "cmgt" + words2 + ", #0"}
	isZero = instruction{0x4ea09800, "cmeq" + words2 + ", #0"}
	and    = instruction{0x4e201c00, "and" + bytes3}
	// bit takes the first source where the second is set.
	bit = instruction{0x6ea01c00, "bit" + bytes3}

	addHalves  = instruction{0x4e608400, "add" + halves3}
	addpHalves = instruction{0x4e60bc00, "addp" + halves3}
	mlaHalves  = instruction{0x4e609400, "mla" + halves3}
	halve      = instruction{0x6f1f0400, "ushr v#.8h, v#.8h, #1"}
	smaxBytes  = instruction{0x4e206400, "smax" + bytes3}
	saddlp     = instruction{0x4e602800, "saddlp v#.4s, v#.8h"}
	xtn        = instruction{0x0e612800, "xtn v#.4h, v#.4s"}

	// Of these pairs, the first works on the low half of a vector and the second on the high.
	widenBytes       = [2]instruction{{0x2f08a400, "uxtl v#.8h, v#.8b"}, {0x6f08a400, "uxtl2 v#.8h, v#.16b"}}
	widenSignedBytes = [2]instruction{{0x0f08a400, "sxtl v#.8h, v#.8b"}, {0x4f08a400, "sxtl2 v#.8h, v#.16b"}}
	widenHalves      = [2]instruction{{0x2f10a400, "uxtl v#.4s, v#.4h"}, {0x6f10a400, "uxtl2 v#.4s, v#.8h"}}
	smlalBytes       = [2]instruction{{0x0e208000, "smlal v#.8h, v#.8b, v#.8b"}, {0x4e208000, "smlal2 v#.8h, v#.16b, v#.16b"}}
	smlalHalves      = [2]instruction{{0x0e608000, "smlal v#.4s, v#.4h, v#.4h"}, {0x4e608000, "smlal2 v#.4s, v#.8h, v#.8h"}}
	narrowWordsBy10  = [2]instruction{{0x0f169400, "sqshrn v#.4h, v#.4s, #10"}, {0x4f169400, "sqshrn2 v#.8h, v#.4s, #10"}}
	narrowHalves     = [2]instruction{{0x0e214800, "sqxtn v#.8b, v#.8h"}, {0x4e214800, "sqxtn2 v#.16b, v#.8h"}}
)

// sdotByElement takes the dot product of each four bytes with one lane's of the last register.
func sdotByElement(lane int) instruction {
	return instruction{0x4f80e000 | uint32(lane&1)<<21 | uint32(lane>>1)<<11, fmt.Sprintf("sdot v#.4s, v#.16b, v#.4b[%d]", lane)}
}
