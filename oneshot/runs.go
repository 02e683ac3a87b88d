package oneshot

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/textfile"
)

// RunsResult is the outcome of [Model.Runs].
type RunsResult struct {
	Runs   int `json:"runs"`
	Trials int `json:"trials"`
	Errors int `json:"errors"`
}

const answersName = "class_labels.txt"

// Runs takes Omniglot's official one-shot runs. dir has a folder for each run, whose
// class_labels.txt pairs each test picture with the training picture of its class.
// Every test picture is classified on its own.
func (m *Model) Runs(ctx context.Context, dir string, options Options) (RunsResult, error) {
	var result RunsResult
	folders, err := os.ReadDir(dir)
	if err != nil {
		return result, err
	}
	for _, folder := range folders {
		file := filepath.Join(dir, folder.Name(), answersName)
		if _, err := os.Stat(file); err != nil {
			continue
		}
		text, err := textfile.Read(file)
		if err != nil {
			return result, err
		}
		examples, probes, err := parseRun(file, string(text), dir)
		if err != nil {
			return result, err
		}
		labels, err := m.Classify(ctx, examples, probes, options)
		if err != nil {
			return result, err
		}
		result.Runs, result.Trials, result.Errors = result.Runs+1, result.Trials+len(probes), result.Errors+len(probes)
		for _, probe := range probes {
			if slices.ContainsFunc(labels, func(l Label) bool { return l.Path == probe.Path && l.Class == examples.Classes[probe.Class] }) {
				result.Errors--
			}
		}
	}
	if result.Runs == 0 {
		return result, fmt.Errorf("%s: found no run, which is a folder with a %s", dir, answersName)
	}
	return result, nil
}

func parseRun(file, text, dir string) (examples *dataset.Examples, probes []dataset.Example, _ error) {
	examples = &dataset.Examples{Path: file}
	item := func(name string, class int) dataset.Example {
		return dataset.Example{Name: path.Base(name), Path: filepath.Join(dir, filepath.FromSlash(name)), Class: class}
	}
	for n, line := range strings.Split(strings.ReplaceAll(text, `\`, "/"), "\n") {
		names := strings.Fields(line)
		if len(names) == 0 {
			continue
		}
		if len(names) != 2 || !filepath.IsLocal(names[0]) || !filepath.IsLocal(names[1]) {
			return nil, nil, fmt.Errorf("%s:%d: expected the paths of a test picture and a training picture, below %s", file, n+1, dir)
		}
		class := slices.Index(examples.Classes, names[1])
		if class < 0 {
			class, examples.Classes = len(examples.Classes), append(examples.Classes, names[1])
			examples.Items = append(examples.Items, item(names[1], class))
		}
		probes = append(probes, item(names[0], class))
	}
	return examples, probes, nil
}
