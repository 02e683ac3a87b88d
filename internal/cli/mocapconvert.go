package cli

import (
	"cmp"
	"encoding/csv"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/mocap"
)

func (a *app) mocapConvertCommand() *cobra.Command {
	var out string
	var rate float64
	var unit lengthUnit
	cmd := &cobra.Command{
		Use:     "convert FILE --out PATH",
		Short:   "Write a clip as BVH, or its joints' positions as CSV or .npy",
		Example: "  hdet mocap convert walk.amc --out walk.bvh --to-fps 30 --to-unit cm\n  hdet mocap convert 'walk.bvh#2-5' --out positions.csv",
	}
	cmd.Flags().StringVar(&out, "out", "", "a .bvh, .csv or .npy `PATH`")
	cmd.Flags().Float64Var(&rate, "to-fps", 0, "resample to this `RATE` (default the clip's)")
	cmd.Flags().Var(&unit, "to-unit", "write lengths in this unit (default the clip's)")
	return a.clipCommand(cmd, func(path string, c *mocap.Clip) (err error) {
		switch {
		case !hasSuffix(out, ".bvh", ".csv", ".npy"):
			return usagef("name a .bvh, .csv or .npy file with --out")
		case unit != 0 && c.Unit == 0:
			return usagef("%s states no unit; give it with --unit", path)
		case unit != 0:
			c = c.Scale(c.Unit / float64(unit))
		}
		if err := cmp.Or(checkRateFlag("--to-fps", rate), a.prepareOut(out)); err != nil {
			return err
		}
		if rate != 0 {
			if c, err = c.Resample(rate); err != nil {
				return err
			}
		}
		if err := writeClip(out, c); err != nil {
			return err
		}
		return a.reportClip(out, c)
	})
}

// writeClip writes the form that a path's extension names, by default BVH.
func writeClip(path string, c *mocap.Clip) error {
	switch {
	case hasSuffix(path, ".npy"):
		return npyfile.WriteRows(path, positionRows(c))
	case hasSuffix(path, ".csv"):
		return atomicfile.Write(path, func(w io.Writer) error { return writePositions(w, c) })
	}
	return atomicfile.Write(path, c.WriteBVH)
}

// positionRows has a row for each frame, with x, y and z of each joint and each end.
func positionRows(c *mocap.Clip) [][]float32 {
	rows := make([][]float32, c.Frames())
	for frame := range rows {
		for _, p := range c.Positions(frame) {
			rows[frame] = append(rows[frame], float32(p.X), float32(p.Y), float32(p.Z))
		}
	}
	return rows
}

func writePositions(w io.Writer, c *mocap.Clip) error {
	records := [][]string{{"time"}}
	for _, j := range c.Skeleton {
		name := j.Name
		if strings.ContainsAny(name[:1], "=+-@") { // a spreadsheet would take it for a formula
			name = "'" + name
		}
		records[0] = append(records[0], name+".x", name+".y", name+".z")
	}
	out := csv.NewWriter(w)
	for frame, row := range positionRows(c) {
		record := []string{strconv.FormatFloat(float64(frame)/c.FPS, 'f', 6, 64)}
		for _, v := range row {
			record = append(record, strconv.FormatFloat(float64(v), 'g', -1, 32))
		}
		if err := out.WriteAll(append(records, record)); err != nil {
			return err
		}
		records = nil
	}
	return nil
}
