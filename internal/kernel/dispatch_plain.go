//go:build (!amd64 && !arm64) || purego

package kernel

// Without assembly, every kernel is its twin.

func dot(a, b []float32) float32 {
	return dotGo(a, b)
}

func axpy(y []float32, a float32, x []float32) {
	axpyGo(y, a, x)
}

func dotBytes(w []float32, x []uint8) float32 {
	return dotBytesGo(w, x)
}

func axpyBytes(y []float32, a float32, x []uint8) {
	axpyBytesGo(y, a, x)
}

func outerTile(c []float32, stride, rows int, alpha float32, a []float32, rowStep, depthStep int, panel []float32) {
	outerTileGo(c, stride, rows, alpha, a, rowStep, depthStep, panel)
}

func innerTile(sums *[dotRows * dotCols]float32, a []float32, left *[dotRows]int, b []float32, right *[dotCols]int, n int) {
	innerTileGo(sums, a, left, b, right, n)
}

func scoreBytes(w *windows, g *byteFilters, cells []uint8) {
	scoreBytesGo(w, g, cells)
}

func scoreFloats(w *windows, g *floatFilters, cells []uint8) {
	scoreFloatsGo(w, g, cells)
}

func blendRows(dst []int16, dstStride int, src []uint8, srcStride, width int, t Taps) {
	blendRowsGo(dst, dstStride, src, srcStride, width, t)
}

func gradients(magnitude []float32, bin []uint16, pix []uint8, stride, planeSize, planes int) {
	gradientsGo(magnitude, bin, pix, stride, planeSize, planes)
}

func vote(v *Votes, g *Gradients, weights [][4]float32, patches int) {
	voteGo(v, g, weights, patches)
}

func normalise(dst *[HOGChannels]Lanes, above, row, below *Histograms, n int) {
	normaliseGo(dst, above, row, below, n)
}

func fftColumns(p *plane, n int, scratch *line) {
	fftColumnsGo(p, n, scratch)
}

func fftRows(re []float32, reStride int, im []float32, imStride int, p *plane, n int, scratch *line) {
	fftRowsGo(re, reStride, im, imStride, p, n, scratch)
}

func multiplyBands(dst *products, pairs []TilePair, g *FilterGroup) {
	multiplyBandsGo(dst, pairs, g)
}

func spread(dst Matrix, src []float32, rowStep, cellStep, moveStep int, gains *Gains) {
	spreadGo(dst, src, rowStep, cellStep, moveStep, gains)
}

func project(dst []uint8, stride int, cells []uint8, p *Projection) {
	projectGo(dst, stride, cells, p)
}

func scorePatch(dst []float32, dstStride int, cells []uint8, stride int, f *SketchFilter) float32 {
	return scorePatchGo(dst, dstStride, cells, stride, f)
}
