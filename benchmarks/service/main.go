// Command service measures `hdet serve` with the built-in model, on one picture.
//
//	go run ./benchmarks/service -hdet PROGRAM [-python PYTHON] latency|overload PICTURE
//
// PYTHON is one that has the package hdet. overload reads the server's memory from Linux's /proc.
package main

import (
	"bufio"
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

func main() {
	program := flag.String("hdet", "hdet", "the program")
	python := flag.String("python", "python3", "a Python that has the package")
	length := flag.Duration("for", 10*time.Minute, "how long the overload lasts")
	flag.Parse()
	if flag.NArg() != 2 || flag.Arg(0) != "latency" && flag.Arg(0) != "overload" {
		log.Fatal("name latency or overload, and a picture")
	}
	content := toy.Must(os.ReadFile(flag.Arg(1)))
	server := exec.Command(*program, "serve", "--listen", "127.0.0.1:0", "--quiet")
	lines := started(server)
	defer func() { toy.Check(server.Process.Signal(syscall.SIGTERM)); toy.Check(server.Wait()) }()
	url := strings.TrimSpace(toy.Must(lines.ReadString('\n'))) + "/v1/detect"
	if flag.Arg(0) == "latency" {
		latency(url, *python, flag.Arg(1), content)
	} else {
		overload(url, content, server.Process.Pid, *length)
	}
}

func started(cmd *exec.Cmd) *bufio.Reader {
	out := toy.Must(cmd.StdoutPipe())
	cmd.Stderr = os.Stderr
	toy.Check(cmd.Start())
	return bufio.NewReader(out)
}

var client = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}

func post(url string, content []byte) (*http.Response, []byte) {
	response := toy.Must(client.Post(url, "image/jpeg", bytes.NewReader(content)))
	defer response.Body.Close()
	return response, toy.Must(io.ReadAll(response.Body))
}

// inPython detects for each line that it reads, in the file or in its array.
const inPython = `import sys, hdet, numpy, PIL.Image
detector, pictures = hdet.Detector(), {"path": sys.argv[1], "array": numpy.asarray(PIL.Image.open(sys.argv[1]))}
for line in sys.stdin: print(len(detector(pictures[line.strip()])), flush=True)`

// latency takes the ways in turns, so that all meet the same load.
func latency(url, python, path string, content []byte) {
	const rounds = 150
	scanner := toy.Must(pretrained.VOC2007()).NewScanner(detector.Options{})
	caller := exec.Command(python, "-c", inPython, path)
	questions := toy.Must(caller.StdinPipe())
	defer questions.Close()
	answers := started(caller)
	ask := func(what string) func() {
		return func() { toy.Must(fmt.Fprintln(questions, what)); toy.Must(answers.ReadString('\n')) }
	}
	ways := []struct {
		name string
		call func()
		took []time.Duration
	}{
		{name: "library", call: func() { toy.Must(scanner.Detect(context.Background(), toy.Must(imaging.Decode(content)))) }},
		{name: "HTTP", call: func() { post(url, content) }},
		{name: "Python, a path", call: ask("path")},
		{name: "Python, an array", call: ask("array")},
	}
	for range rounds {
		for i := range ways {
			start := time.Now()
			ways[i].call()
			ways[i].took = append(ways[i].took, time.Since(start))
		}
	}
	for _, w := range ways {
		slices.Sort(w.took)
		fmt.Printf("%-18s least %6.1f ms, median %6.1f ms\n", w.name, 1000*w.took[0].Seconds(), 1000*w.took[rounds/2].Seconds())
	}
}

// overload sends four times as many requests as the server can answer, whatever becomes of them.
func overload(url string, content []byte, pid int, length time.Duration) {
	const load, backlog = 4, 100
	_, want := post(url, content)
	var right, refused, wrong atomic.Int64
	var requests sync.WaitGroup
	send, tell, end := time.Tick(5*time.Millisecond), time.Tick(length/10), time.After(length)
	for sent := int64(0); ; {
		select {
		case <-send:
			if sent >= load*right.Load()+backlog { // the load follows the rate that is served, however that varies
				continue
			}
			sent++
			requests.Go(func() {
				switch response, got := post(url, content); {
				case bytes.Equal(got, want):
					right.Add(1)
				case response.StatusCode == http.StatusServiceUnavailable && response.Header.Get("Retry-After") != "":
					refused.Add(1)
				default:
					wrong.Add(1)
				}
			})
		case <-tell:
			fmt.Printf("%s kB resident\n", regexp.MustCompile(`VmRSS:\s*(\d+)`).FindSubmatch(toy.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))))[1])
		case <-end:
			requests.Wait()
			fmt.Printf("%d right answers, %d refused with 503, %d others: %.1f times the load that was served\n",
				right.Load(), refused.Load(), wrong.Load(), 1+float64(refused.Load())/float64(right.Load()))
			return
		}
	}
}
