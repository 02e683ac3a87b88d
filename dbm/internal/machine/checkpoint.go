package machine

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/internal/tensors"
)

const checkpointKind, checkpointVersion = "dbm-checkpoint", 1

// ErrOtherData is wrapped by the error for a checkpoint of other data.
var ErrOtherData = errors.New("the data has changed")

// Supervision is how a run is watched and kept. The zero value does neither.
type Supervision struct {
	// Checkpoint is the file that the run is kept in. With Resume, it goes on from there.
	Checkpoint string
	Resume     bool
	Jobs       int
	// Progress hears of the items learned from, over all the epochs of a stage.
	Progress func(stage string, done, total int)
}

// Train runs all the epochs of a plan. The checkpoint is written every few seconds and when
// the run ends, in whatever way; it always holds a whole, sound epoch.
func Train(ctx context.Context, layers []Layer, data State, plan Plan, s Supervision) (*Run, error) {
	const interval = 15 * time.Second
	r, sum := NewRun(layers, data, plan), checksum(data)
	if _, err := os.Stat(s.Checkpoint); err == nil && s.Resume {
		if err := r.restore(s.Checkpoint, sum); err != nil {
			return nil, err
		}
	}
	r.Machine.Jobs = s.Jobs
	for saved := time.Now(); len(r.History) < r.Len(); {
		stage, passed, epochs := "pretraining", len(r.History), r.Len()-plan.Epochs
		if passed >= epochs {
			stage, passed, epochs = "training", passed-epochs, plan.Epochs
		}
		if err := r.Next(ctx, data, func(done, total int) {
			if s.Progress != nil {
				s.Progress(stage, passed*total+done, epochs*total)
			}
		}); err != nil {
			return r, errors.Join(err, r.save(s.Checkpoint, sum))
		}
		if time.Since(saved) > interval {
			if err := r.save(s.Checkpoint, sum); err != nil {
				return nil, err
			}
			saved = time.Now()
		}
	}
	return r, r.save(s.Checkpoint, sum)
}

func checksum(data State) (sum uint32) {
	var row []byte
	for _, x := range data {
		for i := range x.Rows {
			row = row[:0]
			for _, v := range x.Row(i) {
				row = binary.LittleEndian.AppendUint32(row, math.Float32bits(v))
			}
			sum = crc32.Update(sum, crc32.IEEETable, row)
		}
	}
	return sum
}

func (r *Run) save(path string, sum uint32) error {
	if path == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	header := wireCheckpoint{Plan: r.Plan.wire(), Data: sum, History: NewWireHistory(r.History)}
	if k := r.Walkers; k != nil {
		header.Walkers = &wireWalkers{Levels: k.Levels, LogWeights: k.LogWeights, Lowest: k.Lowest, Walked: k.Walked}
	}
	w := tensors.NewWriter(checkpointKind, checkpointVersion, header)
	r.Machine.Store(w, "machine")
	if r.Chains.store(w, "chains"); r.Walkers != nil {
		r.Walkers.States.store(w, "walkers")
	}
	return w.Save(path)
}

func (s State) store(w *tensors.Writer, name string) {
	for l, x := range s {
		if x.Rows > 0 {
			w.Matrix(fmt.Sprint(name, ".", l), x)
		}
	}
}

func (m *Machine) restoreState(file *tensors.Reader, name string) State {
	s := make(State, len(m.Layers))
	for l, layer := range m.Layers {
		if name := fmt.Sprint(name, ".", l); file.Has(name) {
			s[l] = file.Matrix(name, tensors.Any, layer.Size)
		}
	}
	return s
}

func (r *Run) restore(path string, sum uint32) error {
	var was wireCheckpoint
	file, err := tensors.Open(path, checkpointKind, checkpointVersion, &was)
	if err != nil {
		return err
	}
	m := Restore(file, "machine")
	if file.Err() != nil {
		return file.Err()
	}
	if r.Plan.Sampler == Auto && was.Plan.Sampler == string(temper.Gibbs) { // the first release's default
		r.Plan.Sampler = temper.Gibbs
	}
	then, now := was.Plan.list(m), r.Plan.wire().list(r.Machine)
	for i := range then {
		if then[i] != now[i] {
			return fmt.Errorf("cannot resume from %s: the setting %s was %s and is now %s", path, then[i][0], then[i][1], now[i][1])
		}
	}
	if was.Data != sum {
		return fmt.Errorf("cannot resume from %s: %w", path, ErrOtherData)
	}
	r.Machine, r.History, r.Chains = m, was.History.Epochs(), m.restoreState(file, "chains")
	if k := was.Walkers; k != nil {
		r.Walkers = &temper.Walkers[State]{States: m.restoreState(file, "walkers"), Levels: k.Levels, LogWeights: k.LogWeights, Lowest: k.Lowest, Walked: k.Walked}
	}
	return file.Err()
}

// list names each setting, with its value.
func (p wirePlan) list(m *Machine) [][2]string {
	var shape []string
	for _, l := range m.Layers {
		shape = append(shape, fmt.Sprint(l.Size, " ", l.Unit))
	}
	return [][2]string{
		{"layers", fmt.Sprint(shape)}, {"words", fmt.Sprint(m.Layers[m.Top()].Draws)}, {"pretraining", fmt.Sprint(p.Pretraining)}, {"epochs", fmt.Sprint(p.Epochs)},
		{"batch", fmt.Sprint(p.Batch)}, {"rate", fmt.Sprint(p.Rate)}, {"steps", fmt.Sprint(p.Steps)}, {"sampler", p.Sampler},
		{"levels", fmt.Sprint(p.Levels)}, {"lowest", fmt.Sprint(p.Lowest)}, {"acceptance", fmt.Sprint(p.Acceptance)}, {"seed", fmt.Sprint(p.Seed)},
	}
}
