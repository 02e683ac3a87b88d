package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).cacheCommand) }

// openBackbone opens a network, and shows any download.
func (a *app) openBackbone(ctx context.Context, name string, options backbone.Options) (*backbone.Network, error) {
	meter := a.report.startMeter()
	defer meter.stop()
	options.Notify = a.report.note
	options.Progress = func(done, total int64) {
		meter.update("fetching, MB", int(done/1e6), int(total/1e6), float64(done)/float64(total))
	}
	net, err := backbone.Open(ctx, name, options)
	if errors.Is(err, backbone.ErrUnknown) {
		return nil, usageError{err}
	}
	return net, err
}

// cacheSummary is the JSON of `hdet cache` and `hdet cache clear`.
type cacheSummary struct {
	Path    string `json:"path"`
	Entries int    `json:"entries"`
	Bytes   int64  `json:"bytes"`
	Cap     int64  `json:"cap"`
}

func (a *app) cacheCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the cache of photos' cells",
		Long: "Show where a network's cells of photos are kept, and how much room they take. HDET_CACHE names\n" +
			"another folder, and HDET_CACHE_GB another cap.",
		Example: "  hdet cache\n  hdet cache clear",
		Args:    noArguments,
		RunE:    func(*cobra.Command, []string) error { return a.visitCache("holds", (*cellcache.Cache).Usage) },
	}
	cmd.AddCommand(&cobra.Command{
		Use:     "clear",
		Short:   "Remove all cached cells; networks' weights stay",
		Example: "  hdet cache clear",
		Args:    noArguments,
		RunE:    func(*cobra.Command, []string) error { return a.visitCache("was cleared of", (*cellcache.Cache).Clear) },
	})
	return cmd
}

func (a *app) visitCache(verb string, visit func(*cellcache.Cache) (cellcache.Usage, error)) error {
	cache, err := cellcache.FromEnvironment()
	if err != nil {
		return err
	} else if cache.Dir == "" {
		return errors.New("this user has no cache folder; name one with HDET_CACHE")
	}
	usage, err := visit(cache)
	if err != nil {
		return err
	} else if a.json {
		return writeJSON(a.stdout, cacheSummary{cache.Dir, usage.Entries, usage.Bytes, cache.Cap})
	}
	return a.print(fmt.Sprintf("%s %s %.1f MB in %s; its cap is %g GB\n",
		textfile.Printable(cache.Dir), verb, float64(usage.Bytes)/1e6, textfile.Count(usage.Entries, "file"), float64(cache.Cap)/1e9))
}
