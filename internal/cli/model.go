package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/internal/backbone"
)

// everydayName stands for the built-in model on the network, unless a file or a folder has that name.
const everydayName = "everyday"

func isEveryday(path string) bool { return path == everydayName && !exists(path) }

// networkFlag is the --network of a command that takes a model.
type networkFlag struct{ folder string }

func (f *networkFlag) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.folder, "network", "", "take the weights of the model's network from `DIR`, in place of where it was trained with them")
}

func readModel(path string) (*detector.Model, error) {
	switch {
	case path == "":
		return nil, usagef("name a model with --model; `hdet train` and `hdet demo` write one")
	case isEveryday(path):
		return pretrained.Everyday()
	}
	return detector.Load(modelIn(path))
}

// loadModel also finds or fetches the weights of the model's network, so that no work starts without them.
func (a *app) loadModel(ctx context.Context, path string, network networkFlag) (*detector.Model, error) {
	m, err := readModel(path)
	if err != nil || m.Features() == "hog" {
		return m, err
	}
	name := network.folder
	if name == "" {
		if name = m.Features(); !backbone.Known(name) && !isFolder(name) {
			return nil, fmt.Errorf("%s was trained on the network in %s, which is gone; name its new place with --network", path, name)
		}
	}
	if _, err := a.openBackbone(ctx, name, backbone.Options{Download: true}); err != nil {
		return nil, err
	}
	return m.WithNetwork(ctx, name)
}

func (a *app) modelOrBuiltIn(ctx context.Context, path string, network networkFlag) (*detector.Model, error) {
	if path != "" {
		return a.loadModel(ctx, path, network)
	}
	a.report.note("using the built-in model of PASCAL VOC's 20 classes; name your own with --model, or `everyday` for a better one that needs a download")
	return pretrained.VOC2007()
}
