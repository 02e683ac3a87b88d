// Command report times a report in headless Chromium, and holds its counts at three thresholds against `hdet eval`'s.
//
//	go run ./benchmarks/report -hdet PROGRAM DATASET RESULTS
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/toy"
)

// change sets a control, and gives the milliseconds until the page is laid out anew.
const change = `(() => {
	const start = performance.now();
	Object.assign(document.querySelector("[name=%s]"), {value: %q}).dispatchEvent(new Event("input", {bubbles: true}));
	document.body.getBoundingClientRect();
	return performance.now() - start;
})()`

func main() {
	program := flag.String("hdet", "hdet", "the program")
	if flag.Parse(); flag.NArg() != 2 {
		log.Fatal("name a data set, and a file of results on it")
	}
	dir := toy.Must(os.MkdirTemp("", "report"))
	defer os.RemoveAll(dir)
	thresholds, want := []string{"0.05", "0.4", "0.85"}, map[string]eval.ErrorCounts{}
	for _, threshold := range thresholds {
		var metrics struct{ Analysis eval.Analysis }
		cmd := exec.Command(*program, "eval", "--dataset", flag.Arg(0), "--results", flag.Arg(1), "--threshold", threshold, "--intervals", "never", "--out", dir, "--force", "--json")
		toy.Check(json.Unmarshal(toy.Must(cmd.Output()), &metrics))
		want[threshold] = metrics.Analysis.Errors
	}

	ctx, cancel := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox)...)
	defer cancel()
	ctx, cancel = chromedp.NewContext(ctx)
	defer cancel()
	number := func(script string) float64 { return toy.Must(chromedp.Run(ctx, chromedp.Evaluate[float64](script))) }
	toy.Check(chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)))
	page, start := filepath.Join(dir, "report.html"), time.Now()
	toy.Check(chromedp.Do(ctx, chromedp.Navigate("file://"+page)))
	cards := number(`document.querySelectorAll("#mistake-cards button").length`)
	fmt.Printf("a page of %.1f MB opens, with %g cards, in %.2f s\n", float64(toy.Must(os.Stat(page)).Size())/1e6, cards, time.Since(start).Seconds())
	slowest := 0.0
	for _, threshold := range thresholds {
		slowest = max(slowest, number(fmt.Sprintf(change, "slider", threshold)))
		for _, kind := range eval.ErrorKinds() {
			shown := number(`Number(document.querySelector("[data-count=` + string(kind) + `] b").textContent)`)
			fmt.Printf("at %s, %s: the page has %g and hdet eval %d\n", threshold, kind, shown, want[threshold][kind])
		}
	}
	for _, filter := range [][2]string{{"slider", "0"}, {"order", "size"}, {"kind", "background"}, {"size", "large"}, {"class", "person"}, {"class", ""}} {
		slowest = max(slowest, number(fmt.Sprintf(change, filter[0], filter[1])))
	}
	fmt.Printf("the slowest change of a control takes %.0f ms\n", slowest)
}
