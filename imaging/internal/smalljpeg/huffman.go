package smalljpeg

const longestCode = 16

// huffman maps the next 16 bits to a symbol, in the high byte, and the length of its code, which
// is 0 if there is none.
type huffman [1 << longestCode]uint16

// newHuffman takes the number of codes of each length, and their symbols. It returns nil if they are too many.
func newHuffman(counts, symbols []byte) *huffman {
	h, next := new(huffman), 0
	for i, count := range counts {
		span := len(h) >> (i + 1)
		for _, symbol := range symbols[:count] {
			if next+span > len(h) {
				return nil
			}
			for range span {
				h[next], next = uint16(symbol)<<8|uint16(i+1), next+1
			}
		}
		symbols = symbols[count:]
	}
	return h
}

// reader gives the bits of a scan. At a marker or the end it goes on with zeros.
type reader struct {
	data []byte
	// bits holds the next count of them, from the top. The last padding ones are made up.
	bits           uint64
	count, padding int
}

func (r *reader) fill() {
	data := r.data // stored once, since each store of a pointer costs while the collector runs
	for ; r.count <= 56; r.count += 8 {
		switch {
		case len(data) > 0 && data[0] != 0xff:
			r.bits, data = r.bits|uint64(data[0])<<(56-r.count), data[1:]
		case len(data) > 1 && data[1] == 0:
			r.bits, data = r.bits|0xff<<(56-r.count), data[2:]
		default:
			r.padding += 8
		}
	}
	r.data = data
}

// next reads a symbol, and the number that follows it, whose length the symbol's low half gives.
func (r *reader) next(h *huffman) (symbol uint8, number int32, ok bool) {
	if r.count < 2*longestCode {
		r.fill()
	}
	entry := h[r.bits>>(64-longestCode)]
	symbol = uint8(entry >> 8)
	length, size := entry&31, symbol&15
	r.bits <<= length
	if number = int32(r.bits >> 1 >> (63 - size)); r.bits>>63 == 0 {
		number -= 1<<size - 1
	}
	r.bits <<= size
	r.count -= int(length) + int(size)
	return symbol, number, length > 0
}

// expect passes a marker, and reports whether the bits ended just there.
func (r *reader) expect(marker byte) bool {
	r.fill()
	if left := r.count - r.padding; left < 0 || left >= 8 || len(r.data) < 2 || r.data[0] != 0xff || r.data[1] != marker {
		return false
	}
	*r = reader{data: r.data[2:]}
	return true
}
