package cli

import (
	"context"
	"fmt"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hierdet/hdet/imaging"
)

// tab is a page in headless Chromium. It fails its test if a script throws.
type tab struct {
	*testing.T
	ctx context.Context
}

func openTab(t *testing.T, url string) tab {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("needs chromium on the PATH")
	}
	// The sandbox does not start in containers, and the page is our own.
	ctx, cancel := chromedp.NewExecAllocator(t.Context(), append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.NoSandbox, chromedp.WSURLReadTimeout(time.Minute))...)
	t.Cleanup(cancel)
	return tab{t, ctx}.another(url)
}

func (b tab) another(url string) tab {
	ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true))
	b.Cleanup(cancel)
	b.ctx = ctx
	b.do(chromedp.EmulateViewport(1280, 720), chromedp.Navigate(url))
	b.value(`onerror = onunhandledrejection = (e) => { window.thrown = e.reason ?? e }, 0`)
	return b
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.Fatal(err)
	}
}

// value evaluates a script, in which $ and $$ find elements.
func (b tab) value(script string) string {
	b.Helper()
	const prelude = `const $ = (s) => document.querySelector(s), $$ = (s) => [...document.querySelectorAll(s)]; if (window.thrown) throw window.thrown;`
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("{"+prelude+"String(("+script+"))}"))
	if err != nil {
		b.Fatalf("%s: %v", script, err)
	}
	return text
}

func (b tab) until(script string) {
	b.Helper()
	for deadline := time.Now().Add(2 * time.Minute); b.value("!!("+script+")") != "true"; time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("never: %s\nThe page says:\n%s", script, b.value("document.body.innerText"))
		}
	}
}

func (b tab) shows(selector, text string) {
	b.Helper()
	b.until(fmt.Sprintf("$$(%q).some((e) => e.textContent.includes(%q))", selector, text))
}

func (b tab) counts(selector string, n int) {
	b.Helper()
	b.until(fmt.Sprintf("$$(%q).length == %d", selector, n))
}

func (b tab) frame(selector string) (f imaging.Box) {
	b.Helper()
	b.until(fmt.Sprintf("$(%q)?.getBoundingClientRect().width > 2", selector))
	text := b.value(fmt.Sprintf("Object.values($(%q).getBoundingClientRect().toJSON()).slice(0, 4).join(' ')", selector))
	if _, err := fmt.Sscan(text, &f.X, &f.Y, &f.W, &f.H); err != nil {
		b.Fatal(text, err)
	}
	return f
}

func (b tab) click(selector string) {
	b.Helper()
	b.do(chromedp.MouseClickXY(b.frame(selector).Centre()))
}

func (b tab) press(keys string, modifiers ...chromedp.Modifier) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// open shows a photo, and returns a function that drags across it, in the photo's pixels.
func (b tab) open(name string, width float64) func(imaging.Box) {
	b.Helper()
	b.value(fmt.Sprintf("location.hash = '#photo?name=%s'", name))
	b.shows(".name", name)
	b.until(`$(".stage img").naturalWidth`)
	return func(box imaging.Box) {
		f := b.frame(".stage")
		box = box.Scale(f.W/width, f.W/width)
		x, y := f.X+box.X, f.Y+box.Y
		b.do(chromedp.MouseEvent("mousePressed", x, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
			chromedp.MouseEvent("mouseMoved", x+box.W, y+box.H, chromedp.ButtonLeft),
			chromedp.MouseEvent("mouseReleased", x+box.W, y+box.H, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	}
}

// name answers the question of what a box is.
func (b tab) name(class string) {
	b.Helper()
	b.until(`document.activeElement.id == "name"`)
	b.press(class + "\r")
	b.counts("dialog", 0)
}
