package lockfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const holdVariable = "HDET_TEST_HOLD"

// TestMain doubles as a process that holds a folder until its input ends.
func TestMain(m *testing.M) {
	dir := os.Getenv(holdVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	lock, err := Folder(dir)
	fmt.Println(err)
	_, _ = io.Copy(io.Discard, os.Stdin)
	lock.Release()
}

func TestASecondWriterIsToldWhoHoldsItUntilThatOneIsKilled(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	holder := exec.CommandContext(t.Context(), os.Args[0])
	holder.Env = append(os.Environ(), holdVariable+"="+dir)
	_, errIn := holder.StdinPipe()
	out, errOut := holder.StdoutPipe()
	if err := errors.Join(errIn, errOut, holder.Start()); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(out).ReadString('\n'); line != "<nil>\n" {
		t.Fatal(line, err)
	}
	_, err := Folder(dir)
	if held, ok := errors.AsType[*HeldError](err); !ok || held.Name != dir || !strings.Contains(held.Holder, fmt.Sprintf("process %d on ", holder.Process.Pid)) {
		t.Errorf("got %v", err)
	}
	_, _ = holder.Process.Kill(), holder.Wait()
	lock, err := Folder(dir)
	if err != nil {
		t.Fatal(err)
	}
	lock.Release()
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestAFileHasOneLockUnderAllItsNames(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, strings.Repeat("n", 250)), filepath.Join(dir, "link")
	earlier, err := File(path)
	if err != nil {
		t.Fatal(err)
	}
	earlier.Release()
	lock, err := File(path)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Release()
	earlier.Release() // must not remove the file of the next holder
	if err := errors.Join(os.WriteFile(path, nil, 0o666), os.Symlink(path, link)); err != nil {
		t.Skipf("this file system has no links: %v", err)
	}
	for _, name := range []string{path, link} {
		if _, err := File(name); err == nil || !strings.HasPrefix(err.Error(), name+" is being written by") {
			t.Errorf("got %v", err)
		}
	}
}

func TestWritersThatComeAndGoNeverOverlap(t *testing.T) {
	dir := t.TempDir()
	var inside, turns atomic.Int32
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 20 {
				lock, err := Folder(dir)
				if err != nil {
					continue
				}
				if turns.Add(1); inside.Add(1) > 1 {
					t.Error("two writers hold the lock")
				}
				_, _ = os.ReadDir(dir)
				inside.Add(-1)
				lock.Release()
			}
		})
	}
	if writers.Wait(); turns.Load() == 0 {
		t.Error("nobody got the lock")
	}
}
