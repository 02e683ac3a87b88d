package backbone

import "context"

// DefaultCells is the budget of what is exported: 224 by 224 pixels, the size that DINOv2 was trained at.
const DefaultCells = 256

// exportGrid returns the grid for a budget. With none, a photo whose sides are multiples of the
// patch keeps its size, if that gives from least to most cells.
func (p *Photo) exportGrid(cells, least, most int) Grid {
	if cells > 0 {
		return GridFor(p.Width, p.Height, cells)
	}
	own := Grid{p.Height / Patch, p.Width / Patch}
	if n := own.Rows * own.Cols; p.Width%Patch == 0 && p.Height%Patch == 0 && n >= least && n <= most {
		return own
	}
	return GridFor(p.Width, p.Height, DefaultCells)
}

// Describe returns a photo's class token, for a budget of cells or for 0.
func (s *Scanner) Describe(ctx context.Context, p *Photo, cells int) ([]float32, error) {
	c, err := s.Cells(ctx, p, View{Grid: p.exportGrid(cells, 64, 1369)})
	if err != nil {
		return nil, err
	}
	return c.Token, nil
}

// Export is [Scanner.Final] of a whole photo, for a budget of cells or for 0.
func (s *Scanner) Export(ctx context.Context, p *Photo, cells int) (Grid, []float32, error) {
	grid := p.exportGrid(cells, 1, p.Width*p.Height)
	values, err := s.Final(ctx, p, View{Grid: grid})
	return grid, values, err
}
