package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
)

// The shapes set is COCO with ids of its own: scene i is the image 100+i. Every
// scene has a ring (category 7) and a cross (category 3).
const (
	sceneWidth, sceneHeight = 128, 80
	trainScenes, testScenes = 13, 3
)

type shape struct {
	class string
	id    int
	box   imaging.Box
}

func sceneName(i int) string { return fmt.Sprintf("scene%02d.png", i) }

func sceneShapes(i int) []shape {
	rng := rand.New(rand.NewPCG(1, uint64(i)))
	shapes := []shape{{class: "ring", id: 7}, {class: "cross", id: 3}}
	for k := range shapes {
		side, half := 40+rng.IntN(8), (k+i)%2*sceneWidth/2
		shapes[k].box = imaging.Box{X: float64(half + 4 + rng.IntN(12)), Y: float64(4 + rng.IntN(26)), W: float64(side), H: float64(side)}
	}
	return shapes
}

func (s shape) covers(x, y int) bool {
	u, v := math.Abs(2*(float64(x)+0.5-s.box.X)/s.box.W-1), math.Abs(2*(float64(y)+0.5-s.box.Y)/s.box.H-1)
	if s.class == "ring" {
		return math.Abs(math.Hypot(u, v)-0.8) < 0.2
	}
	return max(u, v) < 1 && min(u, v) < 0.25
}

func renderScene(i int) *imaging.Image {
	m, shapes, rng := imaging.New(sceneWidth, sceneHeight, 1), sceneShapes(i), rand.New(rand.NewPCG(2, uint64(i)))
	for p := range m.Pix {
		m.Pix[p] = uint8(50 + rng.IntN(40))
		if slices.ContainsFunc(shapes, func(s shape) bool { return s.covers(p%sceneWidth, p/sceneWidth) }) {
			m.Pix[p] += 130
		}
	}
	return m
}

func writeShapes(dir string) error {
	return errors.Join(writeSplit(dir, "train", 0, trainScenes), writeSplit(dir, "test", trainScenes, testScenes))
}

func writeSplit(dir, split string, first, count int) error {
	if err := os.MkdirAll(filepath.Join(dir, split), 0o777); err != nil {
		return err
	}
	var images, boxes []string
	for i := first; i < first+count; i++ {
		if err := renderScene(i).Save(filepath.Join(dir, split, sceneName(i))); err != nil {
			return err
		}
		images = append(images, fmt.Sprintf(`{"id":%d,"file_name":%q,"width":%d,"height":%d}`, 100+i, sceneName(i), sceneWidth, sceneHeight))
		for _, s := range sceneShapes(i) {
			boxes = append(boxes, fmt.Sprintf(`{"id":%d,"image_id":%d,"category_id":%d,"bbox":[%g,%g,%g,%g]}`,
				len(boxes)+1, 100+i, s.id, s.box.X, s.box.Y, s.box.W, s.box.H))
		}
	}
	labels := fmt.Appendf(nil, `{"categories":[{"id":3,"name":"cross"},{"id":7,"name":"ring"}],`+"\n"+`"images":[%s],`+"\n"+`"annotations":[%s]}`,
		strings.Join(images, ",\n"), strings.Join(boxes, ",\n"))
	return os.WriteFile(filepath.Join(dir, split+".json"), labels, 0o666)
}

// sharedRun returns the script command that copies in the one run that the tests
// train: shapes/, runs/shapes/, and the run's train.stdout, train.stderr and
// train.exit. The last training picture is not a picture, and stays so.
func sharedRun(dir string) func(*testscript.TestScript, []string) {
	train := sync.OnceValue(func() error {
		write := func(name string, content []byte) error { return os.WriteFile(filepath.Join(dir, name), content, 0o666) }
		if err := errors.Join(writeShapes(filepath.Join(dir, "shapes")), write("shapes/train/"+sceneName(trainScenes-1), []byte("text"))); err != nil {
			return err
		}
		var stdout, stderr bytes.Buffer
		cmd := exec.Command("hdet", "train", "--dataset", "shapes", "--seed", "5", "--memory", "512M")
		cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "HDET_") })
		cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &stdout, &stderr
		err := cmd.Run()
		if !exists(filepath.Join(dir, "runs", "shapes", modelName)) {
			return errors.Join(err, fmt.Errorf("training wrote no model:\n%s", &stderr))
		}
		return errors.Join(write("train.stdout", stdout.Bytes()), write("train.stderr", stderr.Bytes()), write("train.exit", fmt.Appendln(nil, exitCode(err))))
	})
	return func(ts *testscript.TestScript, _ []string) {
		ts.Check(train())
		ts.Check(os.CopyFS(ts.MkAbs("."), os.DirFS(dir)))
	}
}

// checkFound expects the best two detections in each picture to be its two shapes.
func checkFound(ts *testscript.TestScript, _ []string) {
	for line := range strings.SplitSeq(strings.TrimSpace(ts.ReadFile("stdout")), "\n") {
		var p detectjson.Picture
		ts.Check(json.Unmarshal([]byte(line), &p))
		var scene int
		_, err := fmt.Sscanf(filepath.Base(p.Image), "scene%d.png", &scene)
		ts.Check(err)
		for _, s := range sceneShapes(scene) {
			if !slices.ContainsFunc(p.Detections[:min(2, len(p.Detections))], func(d detectjson.Detection) bool {
				box := imaging.Box{X: d.Box[0], Y: d.Box[1], W: d.Box[2], H: d.Box[3]}
				return d.Class == s.class && d.Score > 0 && d.Score <= 1 && box.IoU(s.box) > 0.7
			}) {
				ts.Fatalf("%s: no %s at %v among %v", p.Image, s.class, s.box, p.Detections)
			}
		}
	}
}
