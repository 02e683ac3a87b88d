//go:build opencv && linux

package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging/video"
	"github.com/hierdet/hdet/internal/toy"
)

// enterTrained moves into a new folder that holds a model of the shapes, in run.
func enterTrained(t *testing.T) {
	t.Chdir(t.TempDir())
	toy.Check(writeShapes("shapes"))
	toy.Check(exec.Command("hdet", "train", "--dataset", "shapes", "--out", "run", "--parts", "0").Run())
}

func writeSceneVideo(path string, frames int) {
	w := toy.Must(video.Create(path, sceneWidth, sceneHeight, 20))
	for i := range frames {
		toy.Check(w.Write(renderScene(i)))
	}
	toy.Check(w.Close())
}

// detectLines runs hdet detect, and calls each as the lines come.
func detectLines(t *testing.T, each func(line frameJSON, process *os.Process), args ...string) (stderr string) {
	var said bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "hdet", append([]string{"detect", "--model", "run"}, args...)...)
	cmd.Stderr = &said
	lines := bufio.NewScanner(toy.Must(cmd.StdoutPipe()))
	toy.Check(cmd.Start())
	for lines.Scan() {
		var line frameJSON
		toy.Check(json.Unmarshal(lines.Bytes(), &line))
		each(line, cmd.Process)
	}
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, &said)
	}
	return said.String()
}

func residentKB(p *os.Process) (kB int) {
	_, after, _ := strings.Cut(string(toy.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Pid)))), "VmHWM:")
	toy.Must(fmt.Sscan(after, &kB))
	return kB
}

func countFrames(path string) int {
	r := toy.Must(video.Open(path))
	defer r.Close()
	return r.Frames
}

func TestAVideoGivesWhatItsFramesGiveInFlatMemory(t *testing.T) {
	const frames = 1000
	enterTrained(t)
	writeSceneVideo("scenes.mp4", frames)
	toy.Check(os.Mkdir("frames", 0o777))
	r := toy.Must(video.Open("scenes.mp4"))
	defer r.Close()
	for i := range frames {
		toy.Check(toy.Must(r.Read()).Save(fmt.Sprintf("frames/%04d.png", i)))
	}
	var want []frameJSON
	detectLines(t, func(line frameJSON, _ *os.Process) { want = append(want, line) }, "frames")

	seen, objects, peak := 0, 0, map[int]int{}
	// The second video keeps the process alive while its memory is read.
	toy.Check(os.Link("scenes.mp4", "again.mp4"))
	detectLines(t, func(line frameJSON, p *os.Process) {
		if line.Image != "scenes.mp4" {
			return
		}
		if line.Frame != seen || *line.Seconds != float64(seen)/20 || line.Width != sceneWidth || !reflect.DeepEqual(line.Detections, want[seen].Detections) {
			t.Fatalf("line %d is %+v, want %+v", seen, line, want[seen])
		}
		seen, objects = seen+1, objects+len(line.Detections)
		if seen == frames/4 || seen == frames-10 {
			peak[seen] = residentKB(p)
		}
	}, "scenes.mp4", "again.mp4", "--draw", "drawn")
	if seen != frames || objects < 2*frames*9/10 || countFrames("drawn/scenes.mp4") != frames {
		t.Errorf("%d lines with %d objects, and %d drawn frames", seen, objects, countFrames("drawn/scenes.mp4"))
	}
	early, late := peak[frames/4], peak[frames-10]
	t.Logf("peak memory: %d kB after a quarter of the frames, %d kB at the end", early, late)
	if ifKept := 3 * sceneWidth * sceneHeight * frames * 3 / 4 / 1024; late-early > ifKept/4 {
		t.Errorf("memory grew from %d to %d kB", early, late)
	}
}

func TestTheManualsVideoIsDrawn(t *testing.T) {
	enterTrained(t)
	writeSceneVideo("street.mp4", 5)
	for _, line := range commandsIn(string(toy.Must(os.ReadFile(checkout + "/docs/video.md")))) {
		toy.Check(exec.Command("hdet", shellWords(line)...).Run())
	}
	if drawn, lines := countFrames("drawn/street.mp4"), bytes.Count(toy.Must(os.ReadFile("street.jsonl")), []byte("\n")); drawn != 5 || lines != 5 {
		t.Errorf("%d frames drawn and %d lines, of 5", drawn, lines)
	}
}

func TestCtrlCEndsAStreamAndKeepsItsVideo(t *testing.T) {
	enterTrained(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "multipart/x-mixed-replace; boundary=frame")
		for i, err := 0, error(nil); err == nil; i++ {
			var frame bytes.Buffer
			toy.Check(jpeg.Encode(&frame, renderScene(i).ToImage(), nil))
			_, err = fmt.Fprintf(w, "--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%s\r\n", frame.Len(), &frame)
		}
	}))
	defer server.Close()
	seen := 0
	stderr := detectLines(t, func(line frameJSON, p *os.Process) {
		if seen++; seen == 20 {
			toy.Check(p.Signal(os.Interrupt))
		}
		if line.Image != server.URL+"/gate" || seen == 1 && len(line.Detections) < 2 {
			t.Errorf("got %+v", line)
		}
	}, strings.Replace(server.URL, "//", "//me:secret@", 1)+"/gate", "--draw", "drawn")
	if seen < 20 || countFrames("drawn/gate.mp4") != seen || strings.Contains(stderr, "secret") {
		t.Errorf("%d lines, %d drawn frames, and on stderr %s", seen, countFrames("drawn/gate.mp4"), stderr)
	}
}

func TestAVideoThatCannotBeWrittenLeavesTheEarlierOne(t *testing.T) {
	enterTrained(t)
	writeSceneVideo("scenes.mp4", 100)
	toy.Check(os.Mkdir("drawn", 0o777))
	writeSceneVideo("drawn/scenes.mp4", 3)
	var stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", "ulimit -f 20; trap '' XFSZ; exec hdet detect --model run scenes.mp4 --draw drawn --force")
	cmd.Stdout, cmd.Stderr = io.Discard, &stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != exitFailed || !strings.Contains(stderr.String(), "cannot write drawn/scenes.mp4") {
		t.Errorf("got %v: %s", err, &stderr)
	}
	if left := toy.Must(os.ReadDir("drawn")); len(left) != 1 || countFrames("drawn/scenes.mp4") != 3 {
		t.Errorf("the folder holds %v", left)
	}
}
