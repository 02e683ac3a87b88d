package cli

import (
	"cmp"
	"io"
	"path/filepath"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/mocap"
)

// gifRate is the frames a second of [mocap.Clip.WriteGIF].
const gifRate = 25

// frameCounter shows the progress of a GIF, which is written a frame at a time.
type frameCounter struct {
	io.Writer
	meter       *meter
	done, total int
}

func (f *frameCounter) Write(frame []byte) (int, error) {
	f.done++
	f.meter.count("drawing", f.done, f.total)
	return f.Writer.Write(frame)
}

func (a *app) mocapRenderCommand() *cobra.Command {
	var out string
	var size, poses int
	cmd := &cobra.Command{
		Use:     "render FILE",
		Short:   "Draw a clip as an animated GIF, or as a strip of poses",
		Example: "  hdet mocap render walk.bvh\n  hdet mocap render 'walk.bvh#2-3' --out stride.png",
	}
	cmd.Flags().StringVar(&out, "out", "", "a .gif `PATH`, or a .png or .jpg for a strip (default the clip's name with .gif, here)")
	cmd.Flags().IntVar(&size, "size", 320, "the height in `PIXELS`")
	cmd.Flags().IntVar(&poses, "poses", 10, "draw `N` poses in a strip")
	return a.clipCommand(cmd, func(path string, c *mocap.Clip) error {
		const mostPixels = 1e9 // a wrong frame rate must not fill the disk
		if size < 16 || size > 2000 || poses < 1 || poses > 100 {
			return usagef("--size must be from 16 to 2000, and --poses from 1 to 100")
		}
		name := filepath.Base(path)
		if at := strings.LastIndex(name, "#"); at > 0 && !exists(path) {
			name = name[:at]
		}
		out, err := a.prepareFile(cmp.Or(out, "."), strings.TrimSuffix(name, filepath.Ext(name))+".gif", ".gif", ".png", ".jpg", ".jpeg")
		switch {
		case err != nil:
		case !hasSuffix(out, ".gif"):
			err = c.Strip(poses, size).Save(out)
		case gifRate*c.Seconds()*float64(size*size) > mostPixels:
			err = usagef("a GIF of %.0f s at this size is over the limit of 1,000 megapixels; lower --size, or name a part as in FILE#0-60", c.Seconds())
		default:
			debug.FreeOSMemory() // or the clip's text would set the size to which the drawing's garbage may grow
			meter := a.report.startMeter()
			err = atomicfile.Write(out, func(w io.Writer) error {
				return c.WriteGIF(cmd.Context(), &frameCounter{Writer: w, meter: meter, total: int(gifRate*c.Seconds()) + 1}, size)
			})
			meter.stop()
		}
		if err != nil {
			return err
		}
		return a.reportClip(out, c)
	})
}
