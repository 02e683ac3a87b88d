package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/internal/atomicfile"
)

// The files of a run folder.
const (
	modelName  = "model.hdet"
	configName = "config.yaml"
	logName    = "log.jsonl"

	checkpointsName = "checkpoints"
	jobsName        = "slurm"
	stateName       = "state.hdet"

	configHeader = "# The settings of this hdet run. To repeat it, give its command --config THIS-FILE --out DIR\n"
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// isUnfinished reports whether dir holds a finished stage of a run that gave no model.
func isUnfinished(dir string) bool {
	return exists(filepath.Join(dir, checkpointsName, stateName)) && !exists(filepath.Join(dir, modelName))
}

// checkRunFree fails if training would replace anything in dir but what a run that
// did not finish left there, or would throw away a stage that such a run finished.
func (a *app) checkRunFree(dir string, resume bool) error {
	switch {
	case resume && exists(filepath.Join(dir, checkpointsName, stateName)):
		return nil
	case isUnfinished(dir) && !a.force:
		return fmt.Errorf("%s holds an unfinished run of other settings; go on with its own command, or start again with --force", dir)
	}
	if err := a.checkFree(filepath.Join(dir, modelName)); err != nil {
		return err
	}
	if config, err := os.ReadFile(filepath.Join(dir, configName)); err == nil && bytes.HasPrefix(config, []byte(configHeader)) {
		return nil
	}
	if err := a.checkFree(filepath.Join(dir, configName)); err != nil {
		return err
	}
	return a.checkFree(filepath.Join(dir, logName))
}

// A runFolder is the folder of a training run, while the reporter logs into it.
type runFolder struct {
	dir    string
	config []byte
	// resume is set by --resume, and by an unfinished run of the same settings.
	resume bool
	log    *os.File
	report *reporter
}

// claimRun makes this command the only writer of dir, if it may train there.
func (a *app) claimRun(dir string, config []byte, resume bool) (*runFolder, error) {
	r := &runFolder{dir: dir, config: append([]byte(configHeader), config...), report: a.report}
	if err := a.hold(filepath.Join(dir, modelName)); err != nil {
		return nil, err
	}
	r.resume = resume || !a.force && isUnfinished(dir) && r.hasConfig()
	return r, cmp.Or(atomicfile.PrepareFolder(dir), a.checkRunFree(dir, r.resume))
}

// openRun starts a run in dir. An earlier model there keeps its config until it is replaced.
func (a *app) openRun(dir string, config []byte, resume bool) (*runFolder, error) {
	r, err := a.claimRun(dir, config, resume)
	if err != nil {
		return nil, err
	}
	if !exists(r.modelPath()) && (!r.resume || !exists(filepath.Join(dir, configName))) {
		if err := r.writeConfig(); err != nil {
			return nil, err
		}
	}
	if r.log, err = os.OpenFile(filepath.Join(dir, logName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666); err != nil {
		return nil, err
	}
	a.report.log = slog.New(slog.NewJSONHandler(r.log, nil))
	a.report.log.Info("start", "version", version())
	return r, nil
}

func (r *runFolder) modelPath() string {
	return filepath.Join(r.dir, modelName)
}

// hasConfig reports whether the folder holds this run's settings.
func (r *runFolder) hasConfig() bool {
	old, err := os.ReadFile(filepath.Join(r.dir, configName))
	return err == nil && bytes.Equal(old, r.config)
}

func (r *runFolder) writeConfig() error {
	if r.hasConfig() { // a disk that the model has just filled must not fail a run that is complete
		return nil
	}
	return atomicfile.WriteBytes(filepath.Join(r.dir, configName), r.config)
}

// close logs how the run ended, and returns that error or the log's own.
func (r *runFolder) close(err error) error {
	if err != nil {
		r.report.log.Error("failed", "error", err.Error())
	}
	r.report.log = slog.New(slog.DiscardHandler)
	return errors.Join(err, r.log.Close())
}

// modelIn returns the model of a run folder, or path itself if it is no folder.
func modelIn(path string) string {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return filepath.Join(path, modelName)
	}
	return path
}

// within reports whether path is dir or lies below it.
func within(path, dir string) bool {
	path, errPath := filepath.Abs(path)
	dir, errDir := filepath.Abs(dir)
	rel, errRel := filepath.Rel(dir, path)
	return errors.Join(errPath, errDir, errRel) == nil && filepath.IsLocal(rel)
}

// withoutExt drops the extension of a file's name.
func withoutExt(name string) string {
	return strings.TrimSuffix(name, filepath.Ext(name))
}
