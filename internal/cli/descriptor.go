package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
)

const blocksUsage = "the `BLOCKS` gist, hog, colour, texture, patches, strokes, ink or pixels, joined by + (default by the pictures)"

func descriptorFlag(flags *pflag.FlagSet, to *string) {
	flags.StringVar(to, "descriptor", "", "describe pictures by "+blocksUsage)
}

// networkDescriptorFlag is descriptorFlag for the commands that can use the network too.
func networkDescriptorFlag(flags *pflag.FlagSet, to *string) {
	flags.StringVar(to, "descriptor", "", "describe pictures by the network "+embedding.Name+", which is best for photos, or by "+blocksUsage)
}

// prepareDescriptors fetches the network's weights if a descriptor needs them, so that no work starts without.
func (a *app) prepareDescriptors(ctx context.Context, descriptors ...string) error {
	for _, d := range descriptors {
		if d != embedding.Name && strings.Contains(d, embedding.Name) {
			return usagef("there is no descriptor %q: the one on a network is %s, and it stands alone", d, embedding.Name)
		}
	}
	if !slices.Contains(descriptors, embedding.Name) {
		return nil
	}
	_, err := a.openBackbone(ctx, embedding.Name, backbone.Options{Download: true})
	return err
}

// adviseNetwork speaks up when photos got a hand-made descriptor by default.
func (a *app) adviseNetwork(asked, used, also string) {
	if asked == "" && items.OfPhotos(used) {
		a.report.note("the default descriptor sees colour and layout; to go by what photos show, add --descriptor " + embedding.Name + also + " (it fetches 88 MB once)")
	}
}
