package kernel

// Matrix is a row-major view of float32 values: element (i, j) is Data[i*Stride+j].
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{Rows: rows, Cols: cols, Stride: cols, Data: make([]float32, rows*cols)}
}

// Row returns row i. It shares the matrix's memory.
func (m Matrix) Row(i int) []float32 {
	if m.Cols == 0 {
		return nil
	}
	return m.Data[i*m.Stride : i*m.Stride+m.Cols]
}

// Slice returns rows [r0, r1) and columns [c0, c1). It shares the matrix's memory.
func (m Matrix) Slice(r0, r1, c0, c1 int) Matrix {
	if r0 < 0 || r1 < r0 || r1 > m.Rows || c0 < 0 || c1 < c0 || c1 > m.Cols {
		panic("kernel: slice outside the matrix")
	}
	s := Matrix{Rows: r1 - r0, Cols: c1 - c0, Stride: m.Stride}
	if s.Rows > 0 && s.Cols > 0 {
		s.Data = m.Data[r0*m.Stride+c0 : (r1-1)*m.Stride+c1]
	}
	return s
}

// check panics unless Data holds every element, so that assembly may trust the shape.
func (m Matrix) check() {
	if m.Rows > 0 && m.Cols > 0 && (m.Stride < 0 || len(m.Data) < (m.Rows-1)*m.Stride+m.Cols) {
		panic("kernel: matrix has too little data for its shape")
	}
}

// Transpose sets dst to the transpose of src. They must not overlap.
func Transpose(dst, src Matrix) {
	if dst.Rows != src.Cols || dst.Cols != src.Rows {
		panic("kernel: Transpose: shapes disagree")
	}
	dst.check()
	src.check()
	transpose(dst, src)
}

func transposeGo(dst, src Matrix) {
	for i := range src.Rows {
		for j, v := range src.Row(i) {
			dst.Data[j*dst.Stride+i] = v
		}
	}
}

// Add adds src to dst. They must not overlap.
func Add(dst, src Matrix) {
	if dst.Rows != src.Rows || dst.Cols != src.Cols {
		panic("kernel: Add: shapes disagree")
	}
	dst.check()
	src.check()
	add(dst, src)
}

func addGo(dst, src Matrix) {
	for i := range src.Rows {
		row := dst.Row(i)
		for j, v := range src.Row(i) {
			row[j] += v
		}
	}
}
