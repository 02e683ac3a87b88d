package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/mocap"
)

func init() {
	register(func(a *app) *cobra.Command {
		return group("mocap", "Describe, convert and draw motion capture (BVH, ASF/AMC)", a.mocapInfoCommand(), a.mocapConvertCommand(), a.mocapRenderCommand())
	})
}

// lengthUnit is a flag that holds a length in metres, or 0.
type lengthUnit float64

func (u *lengthUnit) Type() string { return "UNIT" }

func (u *lengthUnit) String() string {
	if *u == 0 {
		return ""
	}
	return strconv.FormatFloat(float64(*u), 'g', -1, 64)
}

func (u *lengthUnit) Set(text string) error {
	metres, named := map[string]float64{"mm": 0.001, "cm": 0.01, "m": 1, "in": 0.0254, "ft": 0.3048}[strings.ToLower(text)]
	if !named {
		var err error
		if metres, err = textfile.Number(text); err != nil || metres < 1e-6 || metres > 1e6 {
			return errors.New("give mm, cm, m, in, ft or a length in metres")
		}
	}
	*u = lengthUnit(metres)
	return nil
}

func clipFlags(flags *pflag.FlagSet, options *mocap.Options) {
	flags.StringVar(&options.Skeleton, "skeleton", "", "the ASF `FILE` of an AMC clip (default the one in its folder or the two above)")
	flags.StringVar(&options.Joints, "joints", "", "a `FILE` of lines such as \"Bone7 = left forearm\" (default any joints.txt in the clip's folder or the two above)")
	flags.Float64Var(&options.FPS, "fps", 0, "the `RATE` at which the clip was recorded (default the file's, or 120 for AMC)")
}

// clipCommand makes a command load its one argument, and pass the clip to do.
func (a *app) clipCommand(cmd *cobra.Command, do func(path string, c *mocap.Clip) error) *cobra.Command {
	var options mocap.Options
	clipFlags(cmd.Flags(), &options)
	cmd.Flags().Var((*lengthUnit)(&options.Unit), "unit", "the file's unit of length: mm, cm, m, in, ft or a length in metres")
	cmd.Long = cmd.Short + ".\nFILE#2-5 names the seconds from 2 to 5, and FILE#0-60% a share of the clip."
	cmd.Args = oneArgument("one BVH or AMC file")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		c, err := a.loadClip(args[0], options)
		if err != nil {
			return err
		}
		return do(args[0], c)
	}
	return cmd
}

func (a *app) loadClip(path string, options mocap.Options) (*mocap.Clip, error) {
	if err := checkRateFlag("--fps", options.FPS); err != nil {
		return nil, err
	}
	c, err := mocap.Load(path, options)
	if err != nil {
		return nil, err
	}
	for _, warning := range c.Source.Warnings {
		a.report.warn(warning)
	}
	return c, nil
}

func checkRateFlag(name string, fps float64) error {
	if fps != 0 && !(fps >= 0.5 && fps <= 10000) {
		return usagef("%s must be from 0.5 to 10000", name)
	}
	return nil
}

// clipSummary is the JSON of `hdet mocap info`.
type clipSummary struct {
	Format   string   `json:"format"`
	Joints   int      `json:"joints"`
	Frames   int      `json:"frames"`
	FPS      float64  `json:"fps"`
	FPSFrom  string   `json:"fps_from"`
	Seconds  float64  `json:"seconds"`
	Unit     float64  `json:"unit,omitempty"`
	UnitFrom string   `json:"unit_from"`
	Skeleton string   `json:"skeleton,omitempty"`
	Points   []string `json:"points"`
	// Parts has the part of the body that starts at each point, if any, and Lacking the parts that were not found.
	Parts   []string `json:"parts"`
	Lacking []string `json:"lacking,omitempty"`
}

func (a *app) mocapInfoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "info FILE", Short: "Show a clip's joints, length, rate and unit", Example: "  hdet mocap info walk.amc"}
	return a.clipCommand(cmd, func(path string, c *mocap.Clip) error {
		s := clipSummary{
			Format: c.Source.Format, Joints: c.Skeleton.Count(), Frames: c.Frames(), FPS: c.FPS, FPSFrom: c.Source.Rate,
			Seconds: c.Seconds(), Unit: c.Unit, UnitFrom: c.Source.Unit, Skeleton: c.Source.Skeleton,
		}
		s.Parts, s.Lacking = c.Parts()
		var joints []string
		for i, j := range c.Skeleton {
			if s.Points = append(s.Points, j.Name); s.Parts[i] != "" {
				joints = append(joints, fmt.Sprintf("%s (%s)", j.Name, s.Parts[i]))
			} else if !j.End {
				joints = append(joints, j.Name)
			}
		}
		lacking := ""
		if s.Lacking != nil {
			lacking = "lacking:  " + strings.Join(s.Lacking, ", ") + "\n"
		}
		if a.json {
			return writeJSON(a.stdout, s)
		}
		unit := "unknown"
		if s.Unit > 0 {
			unit = fmt.Sprintf("%.4g m", s.Unit)
		}
		return a.print(fmt.Sprintf("%s: %s, %s, %s, %.2f s\nrate:     %.6g frames a second (%s)\nunit:     %s (%s)\nskeleton: %s\njoints:   %s\n",
			textfile.Printable(path), strings.ToUpper(s.Format), textfile.Count(s.Joints, "joint"), textfile.Count(s.Frames, "frame"), s.Seconds,
			s.FPS, s.FPSFrom, unit, s.UnitFrom, textfile.Printable(cmp.Or(s.Skeleton, "in the file")), textfile.Printable(strings.Join(joints, ", "))) + lacking)
	})
}

// writtenClip is the JSON of the commands that write a clip or its picture.
type writtenClip struct {
	Out    string  `json:"out"`
	Frames int     `json:"frames"`
	FPS    float64 `json:"fps"`
}

func (a *app) reportClip(out string, c *mocap.Clip) error {
	if a.json {
		return writeJSON(a.stdout, writtenClip{out, c.Frames(), c.FPS})
	}
	return a.print(fmt.Sprintf("%s: %.2f s of motion\n", textfile.Printable(out), c.Seconds()))
}
