package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/internal/server/service"
	"github.com/hierdet/hdet/internal/server/studio"
	"github.com/hierdet/hdet/similarity"
)

func init() { register((*app).serveCommand) }

type serveFlags struct {
	model, index, listen, token string
	network                     networkFlag
	threshold                   probability
	fast                        bool
	queue                       int
	timeout                     time.Duration
	studio                      studio.Options
}

func (a *app) serveCommand() *cobra.Command {
	var f serveFlags
	cmd := &cobra.Command{
		Use:   "serve [--model M] [--index INDEX]",
		Short: "Detect and retrieve over HTTP, or be Label Studio's backend",
		Long: "Keep a model loaded, and answer POST /v1/detect, POST /v1/retrieve and GET /healthz, which\n" +
			"/openapi.json describes. A model or an index whose file changes is read again.\n" +
			"With --label-studio, also predict for that Label Studio, and learn from its annotations.",
		Example: "  hdet serve --model run\n  hdet serve --label-studio http://localhost:8080 --label-studio-token TOKEN",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.model, "model", "", "the model `M`: its file, its run folder, or everyday (default the built-in one on HOG, or everyday with --label-studio)")
	flags.StringVar(&f.index, "index", "", "also search the `INDEX` that hdet index wrote")
	flags.StringVar(&f.listen, "listen", "127.0.0.1:8321", "the `ADDRESS` to listen on; port 0 takes any that is free")
	flags.StringVar(&f.token, "token", "", "the `SECRET` that each request must bear; needed beyond loopback")
	flags.Var(&f.threshold, "threshold", "the least score to report, unless a request says (default the model's suggestion)")
	flags.BoolVar(&f.fast, "fast", false, fastUsage)
	flags.IntVar(&f.queue, "queue", 16, "let `N` requests wait, and answer more with 503")
	flags.DurationVar(&f.timeout, "timeout", time.Minute, "the `TIME` in which a request must wait and run")
	flags.StringVar(&f.studio.Address, "label-studio", "", "the `URL` of a Label Studio, the only place that pictures are fetched from")
	flags.StringVar(&f.studio.Token, "label-studio-token", "", "a personal access token or a legacy one, the `SECRET` for fetching them")
	flags.StringVar(&f.studio.Folder, "label-studio-dir", "hdet-label-studio", "keep each project's annotations, pictures and model in `DIR`")
	f.network.register(flags)
	return cmd
}

func (a *app) serve(ctx context.Context, f *serveFlags) error {
	if f.queue < 0 || f.timeout <= 0 {
		return usagef("--queue cannot be negative, and --timeout must be above 0")
	}
	socket, err := server.Listen(server.Options{Address: f.listen, Token: f.token, MaxBody: service.MaxBody})
	if errors.Is(err, server.ErrNeedsToken) {
		return usagef("%w; give one with --token or HDET_TOKEN", err)
	} else if err != nil {
		return err
	}
	defer socket.Close()
	if f.studio.Address != "" {
		f.model = cmp.Or(f.model, everydayName)
	}
	s, err := a.loadService(ctx, f)
	if err != nil {
		return err
	}
	routes := server.Routes{}
	s.Routes(routes)
	f.studio.Seed, f.studio.Jobs, f.studio.Note, f.studio.Warn = a.seed, a.jobs, a.report.note, a.report.warn
	backend, err := studio.New(ctx, s, f.studio)
	if errors.Is(err, studio.ErrAddress) {
		return usageError{err}
	} else if err != nil {
		return err
	}
	defer backend.Close()
	backend.Routes(routes)
	if err := a.print(socket.Origin() + "\n"); err != nil {
		return err
	}
	return socket.Serve(ctx, routes.Handler())
}

func (a *app) loadService(ctx context.Context, f *serveFlags) (_ *service.Service, err error) {
	s := &service.Service{Queue: service.NewQueue(a.jobs, f.queue, f.timeout), Fast: f.fast}
	if f.threshold.given {
		s.Threshold = &f.threshold.value
	}
	reloaded := func(path string) func(error) {
		return func(err error) {
			if err != nil {
				a.report.warn(fmt.Sprintf("%s has changed, but its earlier content stays in use: %v", path, err))
			} else {
				a.report.note(path + " has changed, and was read again")
			}
		}
	}
	path := modelIn(f.model)
	s.Model, err = service.Watch(path, func() (*detector.Model, error) { return a.modelOrBuiltIn(ctx, f.model, f.network) }, reloaded(path))
	if err != nil || f.index == "" {
		return s, err
	}
	s.Index, err = service.Watch(f.index, func() (*similarity.Index, error) {
		x, err := similarity.Load(f.index)
		if err != nil {
			return nil, err
		}
		return x, a.prepareDescriptors(ctx, x.Descriptor())
	}, reloaded(f.index))
	return s, err
}
