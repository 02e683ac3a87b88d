package peers

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// session is a running driver that answers requests on one thread.
type session struct {
	driver  driver
	process *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
}

// open compiles and starts a driver.
func open(ctx context.Context, name string, lib library, args ...string) (*session, error) {
	d, err := build(ctx, name, lib)
	if err != nil {
		return nil, err
	}
	s := &session{driver: d, process: d.command(ctx, args...)}
	if err := s.start(); err != nil {
		return nil, errors.Join(fmt.Errorf("starting %s: %w", name, err), d.remove())
	}
	return s, nil
}

func (s *session) start() error {
	output, err := s.process.StdoutPipe()
	if err != nil {
		return err
	}
	s.output = bufio.NewReader(output)
	if s.input, err = s.process.StdinPipe(); err != nil {
		return err
	}
	return s.process.Start()
}

// ask sends a line and then some bytes, and returns the first number of the answer.
func (s *session) ask(line string, data []byte) (number float64, err error) {
	if _, err = s.input.Write(append([]byte(line+"\n"), data...)); err == nil {
		_, err = fmt.Fscan(s.output, &number)
	}
	if err != nil {
		return 0, fmt.Errorf("asking a driver for %q: %w", line, err)
	}
	return number, nil
}

// Close stops the process and removes the compiled driver.
func (s *session) Close() error {
	return errors.Join(s.input.Close(), s.process.Wait(), s.driver.remove())
}
