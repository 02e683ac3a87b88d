package report

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// checkInBrowser opens the page of awkwardReport in headless Chromium.
func checkInBrowser(t *testing.T, path string) {
	ctx, must, value := openBrowser(t)
	console, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	url := "file://" + filepath.ToSlash(path)
	must(chromedp.EmulateViewport(400, 800), chromedp.Navigate(url))

	for script, want := range map[string]string{
		`document.querySelectorAll("[onclick], [onerror]").length`:                      "0",
		`document.images.length > 4 && [...document.images].every(m => m.naturalWidth)`: "true",
		`document.documentElement.scrollWidth <= innerWidth`:                            "true",
	} {
		if got := value(script); got != want {
			t.Errorf("%s is %s", script, got)
		}
	}

	must(chromedp.EmulateViewport(1280, 800))
	const classes = "#section-3 "
	heading := value(`[...document.querySelectorAll("` + classes + `th")].findIndex(th => th.textContent == "Test boxes") + 1`)
	order := []string{"../x", formula, markup} // 1, 2 and 10 boxes, which as text would sort otherwise
	for range 2 {
		must(chromedp.Click(chromedp.CSS(fmt.Sprintf("%sth:nth-child(%s) button", classes, heading))))
		if got := value(`[...document.querySelectorAll("` + classes + `td:first-child")].map(td => td.textContent)`); got != strings.Join(order, ",") {
			t.Errorf("sorting gave %s, want %q", got, order)
		}
		slices.Reverse(order)
	}

	// A last message and a last request mark the ends of the two streams.
	value(`console.log("end")`)
	for message, err := range console {
		if err != nil || message.Text != "end" {
			t.Errorf("the console shows %v (%v)", message, err)
		}
		break
	}
	must(chromedp.Navigate(url + "?end"))
	for event, err := range requests {
		if err != nil {
			t.Fatal(err)
		}
		if asked := event.Request.URL; asked == url+"?end" {
			break
		} else if asked != url && !strings.HasPrefix(asked, "data:") && asked != strings.TrimSuffix(url, "report.html")+"photos/000001.jpg" {
			t.Errorf("the page asks for %s", asked)
		}
	}
}

// openBrowser starts headless Chromium. Its functions run steps, and give a script's value as text.
func openBrowser(t *testing.T) (_ context.Context, must func(...chromedp.Action[chromedp.Void]), value func(string) string) {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	// The sandbox does not start in containers, and the page is our own.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return ctx, func(steps ...chromedp.Action[chromedp.Void]) {
			t.Helper()
			if err := chromedp.Do(ctx, steps...); err != nil {
				t.Fatal(err)
			}
		}, func(script string) string {
			t.Helper()
			text, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+script+")"))
			if err != nil {
				t.Fatal(err)
			}
			return text
		}
}
