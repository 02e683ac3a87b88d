package strip

import "math"

// The twins define the kernels. A product that is not inside fma is converted to float32,
// which forbids the compiler to fuse it with a sum.
var twins = routines{
	"plain Go", normaliseGo, geluGo, projectGo, rotateGo, quantiseLeftGo, quantiseRightGo,
	roundGo, exponentiateGo, weighGo, productGo,
}

// fma returns a*b + c, rounded once.
func fma(a, b, c float32) float32 {
	product := float64(a) * float64(b) // exact
	sum := product + float64(c)
	if math.Float64bits(sum)&(1<<29-1) == 1<<28 {
		return breakTie(product, float64(c), sum)
	}
	return float32(sum)
}

// breakTie rounds a sum that lies midway between two float32s by what the addition lost.
func breakTie(a, b, sum float64) float32 {
	share := sum - a
	if lost := (a - (sum - share)) + (b - share); lost != 0 {
		sum = math.Nextafter(sum, math.Copysign(math.Inf(1), lost))
	}
	return float32(sum)
}

// magic, added to a small float, leaves the nearest integer in the low bits.
const magic = 3 << 22

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

func cubic(x, a, b, c, d float32) float32 { return fma(fma(fma(a, x, b), x, c), x, d) }

func normaliseGo(dst, src []Lanes, terms *[2]float32) {
	for t := range Width {
		var sums, squares [4]float32
		for k := range src {
			sums[k%4] += src[k][t]
		}
		mean := float32((sums[0] + sums[1] + (sums[2] + sums[3])) * terms[0])
		for k := range src {
			d := src[k][t] - mean
			squares[k%4] = fma(d, d, squares[k%4])
		}
		variance := fma(squares[0]+squares[1]+(squares[2]+squares[3]), terms[0], terms[1])
		factor := 1 / float32(math.Sqrt(float64(variance)))
		for k := range src {
			dst[k][t] = (src[k][t] - mean) * factor
		}
	}
}

// geluGo takes x Phi(x) as max(x, 0) - |x| Phi(-|x|). The eighth root of that tail is nearly a
// cubic, fitted here for the least greatest error.
func geluGo(x *Group) {
	for k := range x {
		for t, v := range x[k] {
			a := min(abs(v), 4.5)
			q := cubic(a, 0.0053562182, -0.04058207, -0.086636086, 0.91620935)
			q *= q
			q *= q
			x[k][t] = fma(-a, q*q, max(v, 0))
		}
	}
}

func projectGo(dst *[ProjectRows]Lanes, weights []float32, x []Lanes) {
	for k := range x {
		for i := range dst {
			for t, v := range &x[k] {
				dst[i][t] = fma(v, weights[k*ProjectRows+i], dst[i][t])
			}
		}
	}
}

func rotateGo(dst, src *Group, gain *[Depth]float32) {
	for k := range src {
		for t, v := range src[k] {
			dst[k][t] = float32(v * gain[k])
		}
	}
	for span := 1; span < Depth; span *= 2 {
		for k := range dst {
			if k&span == 0 {
				a, b := &dst[k], &dst[k+span]
				for t := range Width {
					a[t], b[t] = a[t]+b[t], a[t]-b[t]
				}
			}
		}
	}
}

// measure returns a lane's largest magnitude, and the greater of its halves' sums of squares.
func measure(x *Group, t int) (peak, energy float32) {
	var squares [4]float32
	for k := range x {
		v := x[k][t]
		peak, squares[k%4] = max(peak, abs(v)), fma(v, v, squares[k%4])
	}
	return peak, max(squares[0]+squares[1], squares[2]+squares[3])
}

// encode fills a lane under the least scale that keeps codes within limit and each half within norm.
func (b *Block) encode(x *Group, t int, peak, energy, limit, norm float32, offset int8) {
	b.scale[t] = max(peak*(1/limit), float32(math.Sqrt(float64(energy)))*(1/norm), 1e-12)
	inverse := 1 / b.scale[t]
	for k := range x {
		b.codes[k/4][t][k%4] = int8(math.Float32bits(fma(x[k][t], inverse, magic))) + offset
	}
}

func quantiseLeftGo(dst *Block, x *Group) {
	for t := range Width {
		peak, energy := measure(x, t)
		dst.encode(x, t, peak, energy, 127, 211, 0)
		var sums [2]int32
		for k := range Depth {
			sums[k%4/2] -= 64 * int32(dst.codes[k/4][t][k%4])
		}
		dst.halves[t], dst.offset[t] = [2]int16{int16(sums[0]), int16(sums[1])}, sums[0]+sums[1]
	}
}

func quantiseRightGo(dst *Block, x *Group) {
	for t := range Width {
		peak, energy := measure(x, t)
		dst.encode(x, t, peak, energy, 63, 150, 64)
	}
}

func roundGo(dst []Quads, x []Lanes, scale *float32) {
	for k := range x {
		for t, v := range x[k] {
			dst[k/4][t][k%4] = int8(math.Float32bits(min(max(fma(v, *scale, magic), magic-127), magic+127)))
		}
	}
}

// power returns 2^x for x <= 0, to a relative 0.0001. Its floor keeps squares from being subnormal.
func power(x float32) float32 {
	x = max(x, -40)
	whole := x + magic
	fraction := cubic(x-(whole-magic), 0.055171874, 0.24261164, 0.693261, 0.99992804)
	return math.Float32frombits(math.Float32bits(fraction) + math.Float32bits(whole)<<23)
}

func exponentiateGo(dst *Block, tally *Tally, x *Group) {
	for t := range Width {
		highest := x[0][t]
		for k := range x {
			highest = max(highest, x[k][t])
		}
		var sum float32
		var squares [2]float32
		for k := range x {
			p := power(x[k][t] - highest)
			x[k][t], sum, squares[k%4/2] = p, sum+p, fma(p, p, squares[k%4/2])
		}
		tally.highest[t], tally.sum[t] = highest, sum
		dst.encode(x, t, 1, max(squares[0], squares[1]), 127, 150, 0)
	}
}

func weighGo(blocks []Block, tallies []Tally) {
	for t := range Width {
		var highest, total float32 = -3e38, 0
		for g := range tallies {
			highest = max(highest, tallies[g].highest[t])
		}
		for g := range tallies {
			tallies[g].highest[t] = power(tallies[g].highest[t] - highest)
			total = fma(tallies[g].highest[t], tallies[g].sum[t], total)
		}
		for g := range tallies {
			blocks[g].scale[t] *= tallies[g].highest[t] * (1 / total)
		}
	}
}

// productGo multiplies three lanes of the right operand at once, as fields of 21 bits.
func productGo(c []Lanes, cStride int, left, right []Block, rightStride, strips int, bias *[Width]float32) {
	const bits, fields = 21, 3
	var packed [Depth][(Width + fields - 1) / fields]int64
	for s := range strips {
		out := c[s*cStride:][:Width]
		for i := range out {
			for t := range Width {
				out[i][t] = bias[i]
			}
		}
		for g := range left {
			l, r := &left[g], &right[s*rightStride+g]
			clear(packed[:])
			for k := range Depth {
				for t := range Width {
					packed[k][t/fields] += int64(r.codes[k/4][t][k%4]) << (t % fields * bits)
				}
			}
			for i := range out {
				var s0, s1, s2, s3, s4, s5 int64
				for k := range uint(Depth) {
					w, p := int64(l.codes[k/4][i][k%4]), &packed[k]
					s0, s1, s2, s3, s4, s5 = s0+w*p[0], s1+w*p[1], s2+w*p[2], s3+w*p[3], s4+w*p[4], s5+w*p[5]
				}
				sums := [...]int64{s0, s1, s2, s3, s4, s5}
				for t := range Width {
					sum := sums[t/fields] << (64 - bits) >> (64 - bits)
					sums[t/fields] = (sums[t/fields] - sum) >> bits
					out[i][t] = fma(float32(int32(sum)+l.offset[i])*l.scale[i], r.scale[t], out[i][t])
				}
			}
		}
	}
}
