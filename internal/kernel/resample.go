package kernel

// Resampling is separable and in fixed point. BlendRows makes each output row
// from input rows, as 128 times the grey level; BlendColumns then makes each
// output pixel from that row's values.
const (
	RowUnit    = 1 << 8  // the sum of each output's weights in BlendRows
	ColumnUnit = 1 << 14 // the sum of each output's weights in BlendColumns

	// RowPadding is how many values BlendColumns may read, and ignore, past the
	// last one that it needs.
	RowPadding = 8

	columnShift = 21
	columnTile  = 16
)

// Taps is a filter along one axis: output i is the sum, over k < Count, of
// Weights[i*Count+k] times input Starts[i]+k. Weights are not negative, and
// Starts are not negative and do not decrease.
type Taps struct {
	Count   int
	Starts  []int32
	Weights []int16
}

// BlendRows filters the first width columns of src, whose rows are srcStride
// apart, into one row of dst for each output of t.
func BlendRows(dst []int16, dstStride int, src []uint8, srcStride, width int, t Taps) {
	n := len(t.Starts)
	if n == 0 || width == 0 {
		return
	}
	_ = dst[(n-1)*dstStride+width-1]
	_ = src[(int(t.Starts[n-1])+t.Count-1)*srcStride+width-1]
	_ = t.Weights[n*t.Count-1]
	blendRows(dst, dstStride, src, srcStride, width, t)
}

func blendRowsGo(dst []int16, dstStride int, src []uint8, srcStride, width int, t Taps) {
	for i, start := range t.Starts {
		out := dst[i*dstStride:][:width]
		clear(out)
		for k, weight := range t.Weights[i*t.Count:][:t.Count] {
			for x, v := range src[(int(start)+k)*srcStride:][:width] {
				out[x] += weight * int16(v) // may wrap: the sum is unsigned
			}
		}
		for x, sum := range out {
			out[x] = int16(uint16(sum) >> 1)
		}
	}
}

// Columns is a horizontal filter packed for [BlendColumns]. The zero value is
// ready for Reset.
type Columns struct {
	taps    Taps
	pairs   int // pairs of taps
	tiles   []columnsTile
	weights []int16 // by tile, pair, lane and tap of the pair
	compact bool    // whether every quad's first pairs lie within 8 inputs
}

// columnsTile describes columnTile outputs as four quads, in the order 0, 2, 1, 3,
// which is how vector registers pack them.
type columnsTile struct {
	starts  [columnTile]int32
	shuffle [columnTile]uint32 // the bytes of each first pair, counted from its quad's first start
}

// Reset packs t, which must stay unchanged while c is in use.
func (c *Columns) Reset(t Taps) {
	c.taps, c.pairs, c.tiles, c.compact = t, (t.Count+1)/2, c.tiles[:0], true
	n := len(t.Starts)
	if n < columnTile {
		return
	}
	c.weights = resize(c.weights, roundUp(n, columnTile)*2*c.pairs)
	clear(c.weights)
	for first := 0; first < n; first += columnTile {
		var tile columnsTile
		weights := c.weights[first*2*c.pairs:]
		for lane := range columnTile {
			// The last tile is moved back to end with the row.
			i := min(first, n-columnTile) + lane&3 + lane&4<<1 + lane&8>>1
			tile.starts[lane] = t.Starts[i]
			gap := t.Starts[i] - tile.starts[lane&^3]
			c.compact = c.compact && gap <= 6
			tile.shuffle[lane] = 0x03020100 + 0x02020202*uint32(gap)
			for k, weight := range t.Weights[i*t.Count:][:t.Count] {
				weights[(k>>1*columnTile+lane)*2+k&1] = weight
			}
		}
		c.tiles = append(c.tiles, tile)
	}
}

// BlendColumns filters rows rows that [BlendRows] made into bytes. src must extend
// RowPadding values past the last input of its last row.
func BlendColumns(dst []uint8, dstStride int, src []int16, srcStride, rows int, c *Columns) {
	n := len(c.taps.Starts)
	if n == 0 || rows == 0 {
		return
	}
	_ = dst[(rows-1)*dstStride+n-1]
	_ = src[(rows-1)*srcStride+int(c.taps.Starts[n-1])+c.taps.Count+RowPadding-1]
	blendColumns(dst, dstStride, src, srcStride, rows, c)
}

func blendColumnsGo(dst []uint8, dstStride int, src []int16, srcStride, rows int, c *Columns) {
	t := c.taps
	for y := range rows {
		in, out := src[y*srcStride:], dst[y*dstStride:][:len(t.Starts)]
		for i, start := range t.Starts {
			sum := int32(1 << (columnShift - 1))
			run := in[start:][:t.Count]
			for k, weight := range t.Weights[i*t.Count:][:t.Count] {
				sum += int32(weight) * int32(run[k])
			}
			out[i] = uint8(sum >> columnShift)
		}
	}
}
