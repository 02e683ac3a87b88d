package cli

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/toy"
)

// hdetIn returns the command for a line, which runs in dir, after any words that wrap it.
func hdetIn(dir, line string, wrapper ...string) *exec.Cmd {
	words := slices.Concat(wrapper, []string{"hdet"}, strings.Fields(line))
	cmd := exec.Command(words[0], words[1:]...)
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HDET_") })
	return cmd
}

func mustRun(t *testing.T, dir, line string) {
	t.Helper()
	if said, err := hdetIn(dir, line).CombinedOutput(); err != nil {
		t.Fatalf("hdet %s: %v\n%s", line, err, said)
	}
}

func TestOfTwoTrainingsOnOneFolderOneIsRefusedByName(t *testing.T) {
	if builtWithTag("purego") {
		t.Skip("training is slow without the assembly kernels")
	}
	dir, rounds := t.TempDir(), 2
	if *slow {
		rounds = 20
	}
	toy.Check(writeSplit(filepath.Join(dir, "few"), "train", 0, 2))
	line := func(i int, out string) string {
		return fmt.Sprintf("train --dataset few --parts 0 --classes %s --force --out %s", []string{"ring", "cross"}[i], out)
	}
	read := func(run, name string) []byte { return toy.Must(os.ReadFile(filepath.Join(dir, run, name))) }
	for i := range 2 {
		mustRun(t, dir, line(i, fmt.Sprint("alone", i)))
	}
	for round := range rounds {
		out := fmt.Sprint("run", round/2) // by turns a new folder, and one with a model
		var said [2]bytes.Buffer
		runs := []*exec.Cmd{hdetIn(dir, line(0, out)), hdetIn(dir, line(1, out))}
		for i, run := range runs {
			run.Stderr = &said[i]
			toy.Check(run.Start())
		}
		codes := []int{exitCode(runs[0].Wait()), exitCode(runs[1].Wait())}
		winner := slices.Index(codes, exitDone)
		if winner < 0 || codes[1-winner] != exitFailed {
			t.Fatalf("round %d ended with %v:\n%s\n%s", round, codes, &said[0], &said[1])
		}
		if want := fmt.Sprintf("%s is being written by another hdet (process %d on ", out, runs[winner].Process.Pid); !strings.Contains(said[1-winner].String(), want) {
			t.Errorf("round %d: got %q, want %q", round, &said[1-winner], want)
		}
		for _, name := range []string{modelName, configName} {
			if !bytes.Equal(read(out, name), read(fmt.Sprint("alone", winner), name)) {
				t.Errorf("round %d: %s is not the winner's own", round, name)
			}
		}
	}
}

func TestForceDoesNotOverrideALiveWriter(t *testing.T) {
	dir := t.TempDir()
	toy.Check(writeSplit(filepath.Join(dir, "few"), "train", 0, 2))
	toy.WriteVectors(filepath.Join(dir, "vectors"), 0, 4, 4, 1)
	for _, c := range []struct {
		line, held string
		lock       func(string) (*lockfile.Lock, error)
	}{
		{"index vectors --out v.index", "v.index", lockfile.File},
		{"data convert few --to coco --out labels.json", "labels.json", lockfile.File},
		{"detect few --format coco-dataset --out labels.json", "labels.json", lockfile.File},
		{"oneshot train --dataset vectors --out run", "run", lockfile.Folder},
		{"dbm train --dataset vectors --out run", "run", lockfile.Folder},
		{"add --model run --dataset few --out run/model.hdet", "run", lockfile.Folder},
		{"demo --out demo", "demo", lockfile.Folder},
	} {
		lock := toy.Must(c.lock(filepath.Join(dir, c.held)))
		said, err := hdetIn(dir, c.line+" --force").CombinedOutput()
		if want := fmt.Sprintf("%s is being written by another hdet (process %d on ", c.held, os.Getpid()); exitCode(err) != exitFailed || !bytes.Contains(said, []byte(want)) {
			t.Errorf("%s: %v\n%s", c.line, err, said)
		}
		lock.Release()
	}
}
