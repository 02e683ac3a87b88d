package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/synth"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

const awkwardName = "<b>=1"

// signScene is a synthetic scene with one round sign.
type signScene struct {
	*imaging.Image
	sign imaging.Box
}

func signScenes(n int) (scenes []signScene) {
	for _, plan := range synth.Plans(0) {
		m, objects := plan.Render()
		round := slices.DeleteFunc(objects, func(o synth.Object) bool { return !strings.HasPrefix(o.Class, "round") })
		if len(round) == 1 && round[0].Class == "round-bar" && round[0].Box.W > 36 {
			if scenes = append(scenes, signScene{m, round[0].Box}); len(scenes) == n {
				break
			}
		}
	}
	return scenes
}

func saveOnItsSide(upright *imaging.Image, path string) {
	stored := imaging.New(upright.Height, upright.Width, upright.Channels)
	for c := range upright.Channels {
		for i, v := range upright.Plane(c) {
			stored.Plane(c)[(upright.Width-1-i%upright.Width)*upright.Height+i/upright.Width] = v
		}
	}
	toy.SaveOriented(stored, path, 6)
}

func TestLabelInABrowserFromNoLabelsToAModel(t *testing.T) {
	for _, features := range []string{"dinov2", "hog"} {
		t.Run(features, func(t *testing.T) {
			if features == "dinov2" {
				toynet.Published(t, backbone.Options{NoCache: true})
			} else if builtWithTag("purego") {
				t.Skip("training is slow without the assembly kernels")
			}
			labelToModel(t, features)
		})
	}
}

func labelToModel(t *testing.T, features string) {
	photos, large := shapePhotos(t, 0), features != "hog" // which would scan it anew for each answer
	l := startLabel(t, nil, photos, "--features", features)
	b := openTab(t, l.URL)
	b.shows("main", "holds no photos yet")
	const zoom = 18 // for 24.9 megapixels
	scenes := signScenes(6)
	turned, enlarged, unseen := scenes[0], scenes[1], scenes[2]
	for i, scene := range scenes[3:] {
		toy.Check(scene.Save(filepath.Join(photos, sceneName(i))))
	}
	saveOnItsSide(turned.Image, filepath.Join(photos, "turned.jpg"))
	toy.Check(os.WriteFile(filepath.Join(photos, "broken.jpg"), []byte("no picture"), 0o666))
	if large {
		toy.Check(imaging.Resize(enlarged.Image, zoom*synth.Width, zoom*synth.Height).Save(filepath.Join(photos, "large.jpg")))
	}
	b.shows(".welcome", "Draw one box")
	b.shows(".broken", "not a JPEG")

	b.open("turned.jpg", synth.Width)(turned.sign)
	b.name(awkwardName)
	b.shows(".box span", awkwardName)
	b.until(`$(".strip .card img")?.naturalWidth`)
	b.press("m")
	b.shows(".page h1", awkwardName)
	b.until(`$("#progress").textContent.includes("ready") && $$(".card").length > 1`)
	b.until(`/borrows from/i.test($("#kin")?.textContent)`)
	b.counts("b b, h1 b, h2 b, .class b", 0)
	b.press("y")
	b.shows(".class small", "2")
	want := map[string]imaging.Box{"turned.jpg": turned.sign}
	if large {
		want["large.jpg"] = enlarged.sign.Scale(zoom, zoom)
		b.open("large.jpg", zoom*synth.Width)(want["large.jpg"])
		b.name("")
		b.press("+++")
		b.until(`$(".stage img").naturalWidth == 18 * 320`)
	}
	b.open("turned.jpg", synth.Width)
	b.press("d")
	b.shows("#classes", "1 of")
	b.until(`!$(".name")?.textContent.includes("turned")`)

	downloads := t.TempDir()
	toy.Must(chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads}))
	b.press("e")
	for format, file := range map[string]string{"model": "photos.hdet", "coco": "photos-coco.json"} {
		b.click("#export-" + format)
		for b.shows("#outcome", "Downloaded "+file); !exists(filepath.Join(downloads, file)); {
			b.value("0")
		}
	}
	if d := toy.Must(dataset.Open(t.Context(), filepath.Join(downloads, "photos-coco.json"), dataset.Options{Images: photos})); len(d.Items) != 1 || d.Items[0].Name != "turned.jpg" {
		t.Errorf("the export has %v, and not the one photo that is done", d.Items)
	}
	d := toy.Must(dataset.Open(t.Context(), photos, dataset.Options{}))
	for _, it := range d.Items {
		if box, drawn := want[it.Name]; drawn && slices.ContainsFunc(it.Objects, func(o dataset.Object) bool { return o.Box.IoU(box) > 0.9 }) {
			delete(want, it.Name)
		}
		if !it.Unlabelled && it.Checked(0) != (it.Name == "turned.jpg") {
			t.Errorf("%s gives background: %v", it.Name, it.Checked(0))
		}
	}
	if len(want) > 0 || !slices.Equal(d.Classes, []string{awkwardName}) {
		t.Errorf("the labels have the classes %q, and lack %v", d.Classes, want)
	}

	fresh := filepath.Join(downloads, "unseen.png")
	toy.Check(unseen.Save(fresh))
	detect := exec.Command("hdet", "detect", "--model", filepath.Join(downloads, "photos.hdet"), "--threshold", "0.05", fresh)
	detect.Env = l.cmd.Env
	var line detectjson.Picture
	toy.Check(json.Unmarshal(toy.Must(detect.Output()), &line))
	if found := line.Detections; len(found) == 0 || found[0].Class != awkwardName || unseen.sign.IoU(imaging.Box{X: found[0].Box[0], Y: found[0].Box[1], W: found[0].Box[2], H: found[0].Box[3]}) < 0.5 {
		t.Errorf("the exported model finds %v, and the sign is at %v", found, unseen.sign)
	}
}

// boxesAre waits until the server has these boxes in scene 0, given as in "ring 8 8 40 40".
func (b tab) boxesAre(want ...string) {
	b.Helper()
	b.until(fmt.Sprintf(`(fetch("api/photo?name=%s").then((r) => r.json()).then((p) => window.marks = p.marks), window.marks)
		?.map((m) => [m.class, ...m.box.map(Math.round)].join(" ")).sort().join(" ") == %q`, sceneName(0), fmt.Sprint(want)[1:len(fmt.Sprint(want))-1]))
	b.until(`(window.marks = undefined, $("#saved").textContent == "Saved")`)
}

func TestLabelInABrowserWithTwoTabs(t *testing.T) {
	l := startLabel(t, nil, shapePhotos(t, 1), "--features", "hog")
	first := openTab(t, l.URL)
	drag := first.open(sceneName(0), sceneWidth)
	drag(imaging.Box{X: 10, Y: 10, W: 30, H: 30})
	first.name("ring")
	first.counts(".box.selected", 1)
	drag(imaging.Box{X: 20, Y: 20, W: 5, H: 2})
	first.boxesAre("ring 15 12 30 30")
	drag(imaging.Box{X: 45, Y: 42, W: 10, H: 4})
	first.boxesAre("ring 15 12 40 34")

	second := first.another(l.URL)
	second.open(sceneName(0), sceneWidth)(imaging.Box{X: 70, Y: 20, W: 40, H: 40})
	second.name("cross")
	first.counts(".box:not(.proposal)", 2)
	first.press("zzz", kb.ModifierCtrl)
	first.boxesAre("cross 70 20 40 40")
	first.press("yy", kb.ModifierCtrl)
	first.boxesAre("cross 70 20 40 40", "ring 15 12 30 30")

	second.counts(".class", 2)
	second.click("#rename")
	second.name("ring")
	second.boxesAre("ring 15 12 30 30", "ring 70 20 40 40")
	first.counts(".class", 1)
	second.press("z", kb.ModifierCtrl)
	second.boxesAre("cross 70 20 40 40", "ring 15 12 30 30")
	second.do(chromedp.MouseClickXY(second.frame(".stage").X+0.2*second.frame(".stage").W, second.frame(".stage").Y+0.3*second.frame(".stage").H))
	second.shows(".box.selected:not(.proposal)", "ring")
	second.press(kb.Delete)
	second.boxesAre("cross 70 20 40 40")
	first.press("z", kb.ModifierCtrl)
	first.shows("#toast", "Another tab")
}

func TestLabelInABrowserOnAFullDisk(t *testing.T) {
	disk := t.TempDir()
	launcher := []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=64k none "$0" && exec "$@"`, disk}
	if exec.Command(launcher[0], append(launcher[1:], "true")...).Run() != nil {
		t.Skip("this user cannot mount a small file system")
	}
	l := startLabel(t, launcher, shapePhotos(t, 1), "--features", "hog", "--labels", filepath.Join(disk, "labels.json"))
	b := openTab(t, l.URL)
	drag := b.open(sceneName(0), sceneWidth)
	drag(imaging.Box{X: 10, Y: 10, W: 20, H: 20})
	b.name("ring")
	b.boxesAre("ring 10 10 20 20")
	filler := fmt.Sprintf("/proc/%d/root%s/filler", l.cmd.Process.Pid, disk)
	if os.WriteFile(filler, make([]byte, 64<<10), 0o666) == nil {
		t.Fatal("the disk has room")
	}
	for _, x := range []float64{40, 70} {
		drag(imaging.Box{X: x, Y: 10, W: 20, H: 20})
		b.name("")
	}
	b.shows("#alerts", "no space left on device")
	b.shows("#alerts", "2 steps waiting")
	b.counts(".box:not(.proposal)", 3)
	toy.Check(os.Remove(filler))
	b.boxesAre("ring 10 10 20 20", "ring 40 10 20 20", "ring 70 10 20 20")
	b.counts("#alerts p", 0)
}
