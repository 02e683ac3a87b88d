package hog

import (
	"context"
	"reflect"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/imaging"
)

// sharedScan is one scan for the templates of several models.
type sharedScan struct {
	*Scan
	peaks [][]Peak // of the picture at hand
}

// variant is a scanner that shares the pyramid, the peaks of equal templates and the
// crops of equal boxes with others.
type variant struct {
	*scanner
	shared *sharedScan
	first  bool
	views  []int // the place of each in the shared scan
}

// NewScanners is part of [candidate.Sharing].
func (p *Plan) NewScanners(plans []candidate.Plan) (scanners []candidate.Scanner) {
	union, shared, crops := *p.model, &sharedScan{}, map[cropKey][]uint8{}
	union.Shapes, union.Templates = nil, nil
	for i, plan := range plans {
		v := &variant{scanner: plan.(*Plan).newScanner(1), shared: shared, first: i == 0}
		v.crops = crops
		for _, t := range v.model.Templates {
			t.View, t.Shape = candidate.View{}, intern(&union.Shapes, v.model.Shapes[t.Shape])
			v.views = append(v.views, intern(&union.Templates, t))
		}
		scanners = append(scanners, v)
	}
	shared.Scan = NewPlan(&union).NewScan(1)
	return scanners
}

// intern returns the index of an item in a list, to which it is added if it is missing.
func intern[T Shape | Template](list *[]T, item T) int {
	i := slices.IndexFunc(*list, func(other T) bool { return reflect.DeepEqual(other, item) })
	if i < 0 {
		i, *list = len(*list), append(*list, item)
	}
	return i
}

func (v *variant) Open(ctx context.Context, picture *imaging.Mipmap, mode candidate.Mode) (err error) {
	if v.picture, v.exact = picture, mode.Thorough; !v.first {
		return nil
	}
	clear(v.crops)
	v.shared.peaks, err = v.shared.Peaks(ctx, picture, Query{Exact: v.exact})
	for view, peaks := range v.shared.peaks {
		v.shared.peaks[view] = Distinct(peaks, &v.grid)
	}
	return err
}

func (v *variant) Propose(_ context.Context, dst []candidate.Candidate) ([]candidate.Candidate, error) {
	for view, shared := range v.views {
		dst = v.appendCandidates(dst, view, v.shared.peaks[shared])
	}
	return dst, nil
}
