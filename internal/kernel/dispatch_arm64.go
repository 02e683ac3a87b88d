//go:build !purego

package kernel

// Every arm64 processor has NEON. Each function here runs the assembly over whole vectors,
// and leaves the rest to the twin.

const floatSize = 4

func dot(a, b []float32) float32 {
	var sums [4]float32
	n := len(a) &^ 15
	if n > 0 {
		dotNEON(&sums, &a[0], &b[0], n)
	}
	return sums[0] + sums[1] + sums[2] + sums[3] + dotGo(a[n:], b[n:])
}

func axpy(y []float32, a float32, x []float32) {
	n := len(y) &^ 15
	if n > 0 {
		axpyNEON(&y[0], &a, &x[0], n)
	}
	axpyGo(y[n:], a, x[n:])
}

func dotBytes(w []float32, x []uint8) float32 {
	var sums [4]float32
	n := len(x) &^ 15
	if n > 0 {
		dotBytesNEON(&sums, &w[0], &x[0], n)
	}
	return sums[0] + sums[1] + sums[2] + sums[3] + dotBytesGo(w[n:], x[n:])
}

func axpyBytes(y []float32, a float32, x []uint8) {
	n := len(y) &^ 15
	if n > 0 {
		axpyBytesNEON(&y[0], &a, &x[0], n)
	}
	axpyBytesGo(y[n:], a, x[n:])
}

func outerTile(c []float32, stride, rows int, alpha float32, a []float32, rowStep, depthStep int, panel []float32) {
	var (
		sums   [tileRows * tileCols]float32
		starts [tileRows]*float32
	)
	for r := range starts {
		starts[r] = &a[min(r, rows-1)*rowStep]
	}
	outerTileNEON(&sums, &starts, floatSize*depthStep, &panel[0], len(panel)/tileCols)
	for r := range rows {
		axpy(c[r*stride:][:tileCols], alpha, sums[r*tileCols:])
	}
}

func innerTile(sums *[dotRows * dotCols]float32, a []float32, left *[dotRows]int, b []float32, right *[dotCols]int, n int) {
	for i := range sums {
		sums[i] = dot(a[left[i/dotCols]:][:n], b[right[i%dotCols]:][:n])
	}
}

func scoreBytes(w *windows, g *byteFilters, cells []uint8) {
	if w.width < byteStep {
		scoreBytesGo(w, g, cells)
		return
	}
	var sums [4]int32
	for f := range g.count {
		for first := 0; first < w.count; first += len(sums) {
			scoreBytesNEON(&sums, &w.starts[first], &cells[0], &w.steps[0], len(w.steps), &g.weights[f*byteStep], g.count*byteStep)
			for i, sum := range sums {
				w.scores[f][first+i] = float32(sum) * g.units[f]
			}
		}
	}
}

func scoreFloats(w *windows, g *floatFilters, cells []uint8) {
	if w.width < floatStep {
		scoreFloatsGo(w, g, cells)
		return
	}
	for f := range g.count {
		for first := 0; first < w.count; first += 4 {
			sums := (*[4]float32)(w.scores[f][first:])
			scoreFloatsNEON(sums, &w.starts[first], &cells[0], &w.steps[0], len(w.steps), &g.weights[f*floatStep], floatSize*g.count*floatStep)
		}
	}
}

func blendRows(dst []int16, dstStride int, src []uint8, srcStride, width int, t Taps) {
	n := width &^ 15
	for i := 0; i < len(t.Starts) && n > 0; i++ {
		blendRowNEON(&dst[i*dstStride], n, &src[int(t.Starts[i])*srcStride], srcStride, &t.Weights[i*t.Count], t.Count)
	}
	blendRowsGo(dst[n:], dstStride, src[n:], srcStride, width-n, t)
}

func gradients(magnitude []float32, bin []uint16, pix []uint8, stride, planeSize, planes int) {
	n := len(bin) &^ 3
	if n > 0 {
		gradientsNEON(&magnitude[0], &bin[0], n, &pix[stride], stride, planeSize, planes)
	}
	gradientsGo(magnitude[n:], bin[n:], pix[n:], stride, planeSize, planes)
}

func vote(v *Votes, g *Gradients, weights [][4]float32, patches int) {
	for i := range weights {
		voteNEON(v, &g.Magnitude[i], &g.bin[i], &weights[i], len(weights), patches)
	}
}

func normalise(dst *[HOGChannels]Lanes, above, row, below *Histograms, n int) {
	normaliseNEON(dst, above, row, below, n)
}

func fftColumns(p *plane, n int, scratch *line) {
	transformColumns(p, n, scratch, fft16NEON)
}

func fftRows(re []float32, reStride int, im []float32, imStride int, p *plane, n int, scratch *line) {
	transformRows(re, reStride, im, imStride, p, n, scratch, fft16NEON)
}

func multiplyBands(dst *products, pairs []TilePair, g *FilterGroup) {
	var rows [4][GroupFilters]float32
	for b, slots := range bandSlots {
		for i := range pairs {
			band, filters := &pairs[i].bands[b], &g.bands[b]
			multiplyBandNEON(&rows, &band.rows[0][0][0], &filters.weights[0][0][0], &filters.units[0], &band.unit)
			for half := range dst[i] {
				for side, slot := range [2]int32{slots[1], slots[0]} {
					re, im := rows[2*side][half*Octet:], rows[2*side+1][half*Octet:]
					dst[i][half][slot/TileSide][slot%TileSide] = point{[Octet]float32(re), [Octet]float32(im)}
				}
			}
		}
	}
}

func spread(dst Matrix, src []float32, rowStep, cellStep, moveStep int, gains *Gains) {
	for i := range dst.Rows {
		spreadRowNEON(&dst.Data[i*dst.Stride], dst.Cols/Octet, &src[i*rowStep], floatSize*cellStep, floatSize*moveStep, gains)
	}
}

func project(dst []uint8, stride int, cells []uint8, p *Projection) {
	projectNEON(&dst[0], stride, &cells[0], len(cells)/BlockChannels, &p.weights[0][0][0], &p.bias[0])
}

func scorePatch(dst []float32, dstStride int, cells []uint8, stride int, f *SketchFilter) float32 {
	scores := f.base
	for i := range f.runs {
		r := &f.runs[i]
		scoreRunNEON(&scores[0][0], &cells[int(r.line)*stride+int(r.x)*quad], quads*stride, &r.weights[0][0][0], int(r.cols), int(r.rows), &r.unit)
	}
	return scores.store(dst, dstStride)
}
