package cli

import (
	"context"
	"fmt"

	"github.com/spf13/pflag"
)

// unlabelledFlag is the folder of --unlabelled-photos, or "".
type unlabelledFlag string

func (f *unlabelledFlag) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(f), "unlabelled-photos", "", "also learn from the photos in `DIR`: their background, and the sure matches in them")
}

func (a *app) unlabelledPhotos(ctx context.Context, folder unlabelledFlag) (paths []string, _ error) {
	if folder == "" {
		return nil, nil
	}
	if !isFolder(string(folder)) {
		return nil, fmt.Errorf("--unlabelled-photos: %s is not a folder", folder)
	}
	d, err := a.listPictures(ctx, []string{string(folder)}, nil, nil)
	if err != nil {
		return nil, err
	}
	for _, item := range d.Items {
		paths = append(paths, item.Path)
	}
	if paths == nil {
		return nil, fmt.Errorf("--unlabelled-photos: %s holds no pictures", folder)
	}
	return paths, nil
}
