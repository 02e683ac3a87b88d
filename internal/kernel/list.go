package kernel

// List returns the rows. They share the matrix's memory.
func (m Matrix) List() [][]float32 {
	rows := make([][]float32, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}
