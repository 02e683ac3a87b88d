// Package peers builds and runs the programs that hdet is measured against: small
// drivers of our own around dlib and OpenCV. They need g++ and those libraries (on
// Debian, the packages g++, libdlib-dev, liblapack-dev, libblas-dev and libopencv-contrib-dev), and are compiled for
// the processor at hand into a temporary folder. Each driver times its own work, so
// starting it and talking to it are not counted. All but the trainer count processor time.
package peers

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

//go:embed drivers/*.cpp
var sources embed.FS

// driver is the path of a compiled driver, alone in a temporary folder.
type driver string

// library is what a driver is built against.
type library struct {
	packages string
	flags    []string
}

var (
	dlib   = library{"g++, libdlib-dev, liblapack-dev and libblas-dev", []string{"-ldlib", "-llapack", "-lblas"}}
	openCV = library{"g++ and libopencv-contrib-dev", []string{"-I/usr/include/opencv4", "-lopencv_dpm", "-lopencv_objdetect", "-lopencv_core"}}
)

func build(ctx context.Context, name string, lib library) (driver, error) {
	source, err := sources.ReadFile("drivers/" + name + ".cpp")
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp("", "hdet-peer-")
	if err != nil {
		return "", err
	}
	d := driver(filepath.Join(dir, name))
	compiler := exec.CommandContext(ctx, "g++", "-std=c++17", "-O3", "-march=native", "-DNDEBUG", "-pthread",
		"-o", string(d), "-x", "c++", "-")
	compiler.Args = append(compiler.Args, lib.flags...)
	compiler.Stdin = bytes.NewReader(source)
	if output, err := compiler.CombinedOutput(); err != nil {
		return "", errors.Join(fmt.Errorf("building %s (it needs %s): %w\n%s", name, lib.packages, err, output), d.remove())
	}
	return d, nil
}

// command prepares a run in which the linear algebra libraries start no threads of their own.
func (d driver) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, string(d), args...)
	cmd.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1")
	cmd.Stderr = os.Stderr
	return cmd
}

func (d driver) remove() error {
	if d == "" { // a script, which stays
		return nil
	}
	return os.RemoveAll(filepath.Dir(string(d)))
}

func duration(seconds float64) time.Duration {
	return time.Duration(seconds * float64(time.Second))
}
