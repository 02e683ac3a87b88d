package smalljpeg

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"
)

const markerProgressive = 0xc2

// A splitter copies the segments of a colour file into two.
type splitter struct {
	decoder
	ids         []byte // of the components
	progressive bool
	luma, rest  []byte
}

// SplitLuma rewrites a colour file as a grey file of its first component, and a colour file
// that lacks the scans of that component alone. Those have restart intervals that count single
// blocks (T.81, A.2.2), and package image/jpeg counts them so only in a grey file. It returns nil if it gives up.
func SplitLuma(data []byte) (luma, rest []byte) {
	s := splitter{luma: []byte{0xff, 0xd8}, rest: []byte{0xff, 0xd8}}
	data, ok := bytes.CutPrefix(data, s.luma)
	for ok && len(data) >= 2 && data[0] == 0xff {
		switch marker := data[1]; {
		case marker == 0xff:
			data = data[1:]
			continue
		case marker == markerEnd:
			return append(s.luma, data[:2]...), append(s.rest, data[:2]...)
		case len(data) < 4:
			return nil, nil
		}
		end := 2 + int(binary.BigEndian.Uint16(data[2:]))
		if end < 4 || end > len(data) {
			return nil, nil
		}
		if data[1] == markerScan {
			scan := end + scanLength(data[end:])
			ok, data = s.scan(data[:scan], data[4:end], data[end:]), data[scan:]
		} else {
			ok, data = s.segment(data[:end]), data[end:]
		}
	}
	return nil, nil
}

// scanLength returns the number of bytes before the first marker that is no restart.
func scanLength(data []byte) int {
	for i := range len(data) - 1 {
		if data[i] == 0xff && data[i+1] != 0 && data[i+1]&^7 != markerRestart {
			return i
		}
	}
	return len(data)
}

func appendSegment(file []byte, marker byte, body ...byte) []byte {
	return append(binary.BigEndian.AppendUint16(append(file, 0xff, marker), uint16(2+len(body))), body...)
}

func (s *splitter) segment(whole []byte) bool {
	marker, body := whole[1], whole[4:]
	switch s.rest = append(s.rest, whole...); {
	case marker >= markerBaseline && marker <= markerProgressive:
		if len(body) != 15 {
			return false
		}
		numbered := slices.Clone(body)
		s.ids, s.progressive, numbered[6], numbered[9], numbered[12] = []byte{body[6], body[9], body[12]}, marker == markerProgressive, 1, 2, 3
		s.luma = appendSegment(s.luma, marker, slices.Concat(body[:5], []byte{1, body[6], 0x11, body[8]})...)
		return s.readFrame(numbered)
	case marker == markerHuffman:
		var fresh decoder // a table may replace an earlier one
		if !fresh.readTables(body) {
			return false
		}
		for id, table := range fresh.tables[0] {
			if table != nil {
				s.tables[0][id] = table
			}
		}
	case marker == markerInterval && len(body) == 2:
		s.interval = int(binary.BigEndian.Uint16(body))
	}
	s.luma = append(s.luma, whole...)
	return true
}

func (s *splitter) scan(whole, header, data []byte) bool {
	if s.ids == nil || len(header) < 6 || len(header) != 4+2*int(header[0]) {
		return false
	}
	switch ofLuma := header[1] == s.ids[0]; {
	case ofLuma && header[0] == 1:
		s.luma = append(s.luma, whole...)
		return true
	case !ofLuma:
		s.rest = append(s.rest, whole...)
		return true
	}
	s.rest = append(s.rest, whole...)
	tail := header[len(header)-3:]
	refining := tail[2]>>4 != 0
	if !s.progressive || header[0] != 3 || tail[0] != 0 {
		return false
	}
	levels := s.readLevels(header, data, refining)
	if levels == nil {
		return false
	}
	// The new scan has no restarts, and codes each of the 16 sizes as itself, in 5 bits.
	s.luma = appendSegment(s.luma, markerHuffman, slices.Concat([]byte{3, 0, 0, 0, 0, 16}, make([]byte, 11), []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})...)
	s.luma = appendSegment(appendSegment(s.luma, markerInterval, 0, 0), markerScan, 1, s.ids[0], 0x30, 0, 0, tail[2])
	s.luma = appendSegment(appendLevels(s.luma, levels, refining), markerInterval, byte(s.interval>>8), byte(s.interval))
	return true
}

// readLevels returns, row by row, what an interleaved scan gives of the first coefficient of each luma block.
func (s *splitter) readLevels(header, data []byte, refining bool) []int32 {
	across, down := s.components[0].across, s.components[0].down
	width, height := (s.width+blockSide-1)/blockSide, (s.height+blockSide-1)/blockSide
	if width*height > 8*len(data) { // a block takes a bit at least
		return nil
	}
	cols, rows := (width+across-1)/across, (height+down-1)/down
	r, levels, level := reader{data: data}, make([]int32, width*height), int32(0)
	for unit := range cols * rows {
		if unit > 0 && s.interval > 0 && unit%s.interval == 0 {
			if level = 0; !r.expect(markerRestart + byte((unit/s.interval-1)%8)) {
				return nil
			}
		}
		for b := range across*down + 2 {
			component := max(b-across*down+1, 0)
			number, ok := r.level(s.tables[0][header[2+2*component]>>4&3], refining)
			if !ok {
				return nil
			} else if component > 0 {
				continue
			}
			if level += number; refining {
				level = number
			}
			if x, y := unit%cols*across+b%across, unit/cols*down+b/across; x < width && y < height {
				levels[y*width+x] = level
			}
		}
	}
	return levels
}

// level reads the change in a block's first coefficient, or one more bit of it.
func (r *reader) level(h *huffman, refining bool) (number int32, ok bool) {
	if refining {
		r.fill()
		number, r.bits, r.count = int32(r.bits>>63), r.bits<<1, r.count-1
	} else if h == nil {
		return 0, false
	} else if _, number, ok = r.next(h); !ok {
		return 0, false
	}
	return number, r.count >= r.padding
}

func appendLevels(file []byte, levels []int32, refining bool) []byte {
	var pending uint64
	count, before := 0, int32(0)
	put := func(value int32, n int) {
		for pending, count = pending<<n|uint64(value)&(1<<n-1), count+n; count >= 8; count -= 8 {
			if file = append(file, byte(pending>>(count-8))); file[len(file)-1] == 0xff {
				file = append(file, 0)
			}
		}
	}
	for _, level := range levels {
		if refining {
			put(level, 1)
			continue
		}
		change := level - before
		size := bits.Len32(uint32(max(change, -change)))
		put(int32(size), 5)
		put(change+change>>31, size) // a negative number is written less 1
		before = level
	}
	put(-1, 7)
	return file
}
