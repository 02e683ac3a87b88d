package cli

import (
	"bufio"
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
)

// detectLines is `hdet detect --stdin`.
func (a *app) detectLines(cmd *cobra.Command, f *detectFlags, args []string) error {
	for _, name := range []string{"dataset", "format", "out", "draw", "runner", "unlabelled-only", "rank", "top"} {
		if cmd.Flags().Changed(name) {
			return usagef("--stdin answers with lines of JSON on stdout, so it does not go with --%s", name)
		}
	}
	if len(args) > 0 {
		return usagef("give pictures or --stdin, not both")
	}
	ctx := cmd.Context()
	model, err := a.modelOrBuiltIn(ctx, f.model, f.network)
	if err != nil {
		return err
	}
	chosen, threshold, err := f.selectDetections(model)
	if err != nil {
		return err
	}
	classes := &dataset.Dataset{Classes: model.Classes()}
	if err := a.numberAs(classes, f.names); err != nil {
		return err
	}
	b, results := batch{model: model, scan: f.effort.options(threshold), chosen: chosen}, lineWriter{a.stdout, classNumbers(withClasses(classes, model.Classes()))}
	b.scan.NoCache, b.scan.Jobs = true, a.jobs
	scanner := model.NewScanner(b.scan)
	return eachLine(ctx, cmd.InOrStdin(), func(path string) (err error) {
		// A caller that waits for each answer would hang if an empty line had none.
		item, s := dataset.Item{Path: path}, scanned{Failure: "the line is empty"}
		if path != "" {
			if s, err = b.scanItem(ctx, scanner, &item, ""); err != nil {
				return err
			} else if s.Failure != "" {
				a.report.unreadable(s.Failure)
			}
		}
		return results.add(&item, s)
	})
}

// eachLine hands on the lines as they come. It obeys ctx even while none does.
func eachLine(ctx context.Context, input io.Reader, handle func(string) error) error {
	scanner, more := bufio.NewScanner(input), make(chan bool, 1)
	for {
		go func() { more <- scanner.Scan() }()
		select {
		case <-ctx.Done():
			return ctx.Err()
		case ok := <-more:
			if !ok {
				return scanner.Err()
			}
		}
		if err := handle(strings.TrimPrefix(scanner.Text(), "\ufeff")); err != nil {
			return err
		}
	}
}
