package items

import (
	"context"
	"errors"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/tensors"
)

const encoderKind, encoderVersion = "encoder", 1

// fileItem is an item that is a file of its own, which any process can load.
type fileItem struct{ Name, Path string }

func (it fileItem) Files() (source string, folders []string) { return it.Path, nil }

// encoded is a task's result for one item.
type encoded struct {
	Numbers []float32
	Regions []byte
	Failure string
	Misfit  bool
}

var encoding = task.NewMapping("describe", func(stored []byte) (func(context.Context, fileItem) (encoded, error), error) {
	const name = "the jobs' copy of the descriptor"
	file, err := modelfile.Decode(name, stored)
	if err != nil {
		return nil, err
	}
	r, err := tensors.NewReader(name, file, encoderKind, encoderVersion, &struct{}{})
	if err != nil {
		return nil, err
	}
	e := Restore(r)
	if r.Err() != nil {
		return nil, r.Err()
	}
	var w worker
	return func(ctx context.Context, it fileItem) (result encoded, _ error) {
		var failure error
		if result.Numbers, result.Regions, failure = e.encode(ctx, nil, &dataset.Example{Name: it.Name, Path: it.Path}, &w); failure != nil {
			result.Failure = failure.Error()
			if _, result.Misfit = errors.AsType[fatal](failure); result.Misfit && e.Network != nil {
				return result, failure // the node's fault, which must not be kept as the item's result
			}
		}
		return result, nil
	}, nil
})

// EncodeInParts is [Encoder.Encode] for a long list: it calls each with the rows of so many
// items at a time. Under a [task.Runner], all pictures and clips are first encoded as tasks.
// Rows of arrays, and other items in memory, stay in this process.
func (e *Encoder) EncodeInParts(ctx context.Context, list []dataset.Example, size int, options Options, each func(from int, rows *Rows) error) error {
	var results *task.Results[encoded]
	inArray := func(item dataset.Example) bool {
		return item.Path == "" || !filetree.IsPicture(item.Path) && !item.IsClip()
	}
	if task.RunnerOf(ctx) != nil && !slices.ContainsFunc(list, inArray) {
		var err error
		if results, err = e.delegate(ctx, list, options.Progress); err != nil {
			return err
		}
	}
	for from := 0; from < len(list); from += size {
		part, settings := list[from:min(from+size, len(list))], options
		settings.Progress = func(stage string, done, _ int) { options.Progress.Report(stage, from+done, len(list)) }
		var rows *Rows
		var err error
		if results == nil {
			rows, err = e.Encode(ctx, part, settings)
		} else {
			rows, err = e.collect(results, from, len(part), options)
		}
		if err == nil {
			err = each(from, rows)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// EncodeAll is [Encoder.EncodeInParts] in one part.
func (e *Encoder) EncodeAll(ctx context.Context, list []dataset.Example, options Options) (*Rows, error) {
	all := &Rows{Matrix: kernel.NewMatrix(0, e.Len), Starts: []int{0}}
	err := e.EncodeInParts(ctx, list, len(list), options, func(_ int, rows *Rows) error {
		all = rows
		return nil
	})
	return all, err
}

func (e *Encoder) delegate(ctx context.Context, list []dataset.Example, progress Progress) (*task.Results[encoded], error) {
	w := tensors.NewWriter(encoderKind, encoderVersion, struct{}{})
	e.Store(w)
	stored, err := modelfile.Encode(&w.File)
	if err != nil {
		return nil, err
	}
	files := make([]fileItem, len(list))
	for i, item := range list {
		files[i] = fileItem{item.Name, item.Path}
	}
	return encoding.Run(ctx, stored, files, func(done int) { progress.Report(describing, done, len(list)) })
}

// collect returns the rows of n items that tasks have encoded.
func (e *Encoder) collect(results *task.Results[encoded], from, n int, options Options) (*Rows, error) {
	rows, records, failures := make([][]float32, n), make([]embedding.Record, n), make([]error, n)
	for i := range rows {
		result, err := results.At(from + i)
		if err != nil {
			return nil, err
		}
		if rows[i], records[i] = result.Numbers, result.Regions; result.Failure != "" {
			if failures[i] = errors.New(result.Failure); result.Misfit {
				return nil, failures[i]
			}
		}
	}
	return e.join(nil, rows, records, failures, options), nil
}
