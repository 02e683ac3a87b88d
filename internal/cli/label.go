package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labeller"
	"github.com/hierdet/hdet/internal/retrain"
	"github.com/hierdet/hdet/internal/server"
)

func init() { register((*app).labelCommand) }

type labelFlags struct {
	labels, out, model, listen string
	features                   oneOf
	network                    networkFlag
	noBrowser                  bool
}

func (a *app) labelCommand() *cobra.Command {
	f := labelFlags{features: newOneOf("dinov2", "hog")}
	cmd := &cobra.Command{
		Use:   "label PHOTOS [--labels FILE] [--model M] [--features F]",
		Short: "Draw one box, and see every such object in a folder",
		Long: "Label a folder of photos in the browser. Draw a box and name it, and its best matches in the whole\n" +
			"folder appear. Each yes or no teaches the model. Every step is saved at once, to a COCO file that\n" +
			"`hdet train` reads. The network is downloaded the first time; --features hog needs no download.",
		Example: "  hdet label photos\n  hdet label photos --labels annotations.xml --model run",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return usagef("name one folder of photos")
			} else if f.model != "" && cmd.Flags().Changed("features") {
				return usagef("a model has its own features; give --model or --features, not both")
			}
			return a.label(cmd.Context(), &f, args[0])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.labels, "labels", "", "the labels' `FILE`, or labels in any format to carry on from (default PHOTOS/"+ownLabels+")")
	flags.StringVar(&f.out, "out", "", "the `FILE` for the work on another tool's labels, which are never changed (default beside them)")
	flags.StringVar(&f.model, "model", "", "the model `M` to start from: its file, or its run folder (default everyday)")
	flags.Var(&f.features, "features", "what the model looks at")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:0", "the `ADDRESS` to serve on; port 0 is any that is free, and beyond loopback the printed address has a token")
	flags.BoolVar(&f.noBrowser, "no-browser", false, "only print the page's address")
	f.network.register(flags)
	return cmd
}

// labelSummary is the JSON of `hdet label`, which is printed once the page can be opened.
type labelSummary struct {
	URL    string `json:"url"`
	Labels string `json:"labels"`
}

func (a *app) label(ctx context.Context, f *labelFlags, photos string) (err error) {
	if !isFolder(photos) {
		return fmt.Errorf("%s: there is no such folder of photos", photos)
	}
	o := labeller.Options{Jobs: a.jobs}
	if o.Photos, err = filepath.Abs(photos); err != nil {
		return err
	}
	if o.Learner, err = a.labelLearner(f); err != nil {
		return err
	}
	lock, err := a.openLabels(ctx, f, &o)
	if err != nil {
		return err
	}
	defer lock.Release()
	session, err := labeller.Open(ctx, o)
	if err != nil {
		return err
	}
	listening := server.Options{Address: f.listen, MaxBody: labeller.MaxBody}
	web, err := server.Listen(listening)
	if errors.Is(err, server.ErrNeedsToken) {
		listening.Token = rand.Text()
		web, err = server.Listen(listening)
	}
	if err != nil {
		return err
	}
	defer web.Close()
	if a.json {
		err = writeJSON(a.stdout, labelSummary{web.URL(), o.Store.Path()})
	} else {
		err = a.print(web.URL() + "\n")
	}
	if err != nil {
		return err
	}
	a.report.note("every step is saved to " + o.Store.Path() + "; press Ctrl-C to stop")
	if !f.noBrowser {
		go a.openBrowser(web.URL())
	}
	// Nearly all of the heap is prepared photos, which have no pointers and never become garbage.
	defer debug.SetGCPercent(debug.SetGCPercent(40))
	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() { session.Run(ctx) })
	return web.Serve(ctx, session.Handler())
}

func (a *app) openBrowser(url string) {
	browser.Stdout, browser.Stderr = io.Discard, io.Discard
	// Without a display, the opener would start a text browser in this terminal.
	if headless := runtime.GOOS == "linux" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY")+os.Getenv("BROWSER") == ""; headless || browser.OpenURL(url) != nil {
		a.report.note("open that address in a browser")
	}
}

// labelLearner reads the model at once, and leaves its network to be fetched while the page is up.
func (a *app) labelLearner(f *labelFlags) (func(context.Context, func(string)) (teaching.Learner, error), error) {
	var base *detector.Model
	cache, err := cellcache.FromEnvironment()
	if path := cmp.Or(f.model, everydayName); err == nil && (f.model != "" || f.features.value != "hog") {
		if base, err = readModel(path); err == nil && base.Content(inside.Pass{}).Summaries == nil {
			err = fmt.Errorf("%s is a compact or an imported model, which cannot learn more", path)
		}
	}
	return func(ctx context.Context, tell func(string)) (teaching.Learner, error) {
		if base == nil || base.Features() == "hog" {
			return retrain.New(base, a.jobs), nil
		}
		name := cmp.Or(f.network.folder, base.Features())
		_, err := backbone.Open(ctx, name, backbone.Options{Download: true, Notify: a.report.note, Progress: func(done, total int64) {
			tell(fmt.Sprintf("Downloading the network %s, once: %d of %d MB", name, done/1e6, total/1e6))
		}})
		var model *detector.Model
		if err == nil {
			model, err = base.WithNetwork(ctx, name)
		}
		if err != nil {
			return nil, fmt.Errorf("the network cannot be loaded, and will be tried again; `hdet label --features hog` needs none: %w", err)
		}
		return teaching.OnNetwork(model, cache, a.jobs)
	}, err
}
