// Package cli is the hdet command: a file for each subcommand, and the only place
// that knows of flags, settings files, terminals and exit codes.
//
// Results go to stdout; progress, warnings and errors go to stderr, a line each.
// Every setting is a flag, and the environment, config files and presets only supply
// values for flags that were not given, so a command reads its flags and nothing else.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/textfile"
)

const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitPartial     = 3
	exitInterrupted = 130
)

// usageError is a mistake in the command line or the settings.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// app is what all commands share.
type app struct {
	stdout io.Writer
	report *reporter

	config      string
	seed        uint64
	jobs        int
	force, json bool
	attached    bool

	started bool                      // the command line was understood
	locks   map[string]*lockfile.Lock // by the file that each guards; see hold
}

var commands []func(*app) *cobra.Command

// register adds a command. Each command's file calls it from init.
func register(command func(*app) *cobra.Command) { commands = append(commands, command) }

// Main runs hdet with the process's arguments and streams, and returns its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first Ctrl-C asks the work to stop; a second one ends the process at once.
	context.AfterFunc(ctx, stop)
	return run(ctx, os.Args[1:], os.Stdout, os.Stderr)
}

func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{stdout: stdout, report: newReporter(stderr), locks: map[string]*lockfile.Lock{}}
	defer a.release()
	root := a.command()
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	_, misused := errors.AsType[usageError](err)
	switch {
	case err != nil && ctx.Err() != nil:
		a.report.line("hdet: interrupted")
		return exitInterrupted
	case misused || err != nil && !a.started:
		a.report.line(fmt.Sprintf("hdet: %v (see `%s --help`)", err, cmd.CommandPath()))
		return exitUsage
	case err != nil:
		a.report.line("hdet: " + err.Error())
		return exitFailed
	case len(a.report.unread) > 0:
		a.report.line("hdet: done, but " + textfile.Count(len(a.report.unread), "file") + " could not be read")
		return exitPartial
	}
	return exitDone
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:   "hdet",
		Short: "Train and run object detectors from few examples",
		Long: "hdet trains one detector for many classes from labelled pictures. Classes sit in a\n" +
			"learned tree, and a class with few examples borrows from its group.\n\n" +
			"Start with `hdet demo`, which needs no data.",
		Example:       "  hdet detect photo.jpg --draw drawn\n  hdet train --dataset photos --out run\n  hdet eval --model run --dataset photos --out report",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return nil
			}
			if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
				return usagef("unknown command %q; did you mean %q?", args[0], near[0])
			}
			return usagef("unknown command %q", args[0])
		},
		SuggestionsMinimumDistance: 2,
		RunE:                       func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := a.applySettings(cmd); err != nil {
				return err
			}
			if a.jobs < 0 {
				return usagef("--jobs cannot be negative")
			}
			if a.attached {
				cmd.SetContext(untilInputEnds(cmd.Context(), cmd.InOrStdin()))
			}
			a.started = true
			return nil
		},
	}
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
			return usagef("%q will not do for --%s: %w", invalid.GetValue(), invalid.GetFlag().Name, plainly(invalid.Unwrap()))
		}
		return err
	})
	flags := root.PersistentFlags()
	flags.StringVar(&a.config, "config", "", "a YAML or JSON `FILE` of settings, or the name of a preset")
	flags.Uint64Var(&a.seed, "seed", 0, "the seed `N` of all random choices")
	flags.IntVar(&a.jobs, "jobs", 0, "use `N` cores (default all)")
	flags.BoolVar(&a.force, "force", false, "replace existing output")
	flags.BoolVar(&a.report.quiet, "quiet", false, "print no progress; warnings and errors remain")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVar(&a.attached, "attached", false, "stop when standard input ends, as it does when the calling program dies")
	flags.Lookup("attached").Hidden = true
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	completeHelp(root)
	return root
}

func untilInputEnds(ctx context.Context, input io.Reader) context.Context {
	ctx, stop := context.WithCancel(ctx)
	go func() {
		_, _ = io.Copy(io.Discard, input) // a failure is an end too
		stop()
	}()
	return ctx
}

func noArguments(_ *cobra.Command, args []string) error {
	if len(args) > 0 {
		return usagef("unexpected argument %q", args[0])
	}
	return nil
}

// writeJSON writes v as one line.
func writeJSON[T any](w io.Writer, v T) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e.Encode(v)
}

// print writes a result to stdout.
func (a *app) print(text string) error {
	_, err := io.WriteString(a.stdout, text)
	return err
}
