//go:build linux

package cli

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"
	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/toy"
)

// writers has each command that writes, and each of its kinds of output. They read ../in and write into out.
var writers = []string{
	"add --model ../in/shapes.hdet --dataset ../in/shapes --split test --out out/m.hdet",
	"data check ../in/shapes --out out/sheets",
	"data convert ../in/shapes --to coco --out out/labels.json",
	"data convert ../in/shapes --to voc --out out/voc",
	"data convert ../in/shapes --to yolo --out out/yolo",
	"data get mnist --url ../in/mirror --no-verify --root out",
	"dbm encode --model ../in/dbm ../in/glyphs --out out/f.npy",
	"dbm sample --model ../in/dbm --count 4 --steps 5 --out out/samples.png",
	"dbm train --dataset ../in/glyphs --hidden 12,6 --epochs 2 --out out/run",
	"demo --out out/demo",
	"detect --model ../in/shapes.hdet ../in/shapes/test --draw out",
	"detect --model ../in/shapes.hdet ../in/shapes/test --format yolo --out out/yolo",
	"detect --model ../in/shapes.hdet ../in/shapes/test --threshold 0 --out out/found.jsonl",
	"discover --index ../in/glyphs.index --out out/sheet.png",
	"discover --index ../in/glyphs.index --sort-into out/sorted --copy",
	"eval --model ../in/shapes.hdet --dataset ../in/shapes --out out",
	"features ../in/glyphs --out out/f.npy",
	"import ../in/edge.xml --out out/m.hdet",
	"index ../in/vectors --out out/v.index",
	"inspect ../in/shapes.hdet --out out/pictures",
	"mocap convert ../in/walk.bvh --out out/walk.csv",
	"mocap render ../in/walk.bvh --size 64 --out out/walk.gif",
	"oneshot eval --dataset ../in/vectors --methods nearest --shots 1 --folds 2 --out out/report",
	"oneshot generate --model ../in/deep --examples ../in/glyphs/c00 --count 2 --out out/more.png",
	"oneshot train --dataset ../in/vectors --out out/run",
	"retrieve --index ../in/glyphs.index ../in/glyphs/c00/0.png --out out/found.png",
	"topics export --model ../in/topics --out out/tables",
	"topics infer --model ../in/topics ../in/corpus --out out/topics.csv",
	"topics train --dataset ../in/corpus --topics 2 --out out/run",
	"train --dataset ../in/few --parts 0 --out out/run",
}

// servers write only as their users act, which their own tests imitate.
var servers = []string{"label", "serve"}

func TestEveryCommandThatWritesIsAmongTheWriters(t *testing.T) {
	var visit func(cmd *cobra.Command)
	visit = func(cmd *cobra.Command) {
		name := strings.TrimPrefix(cmd.CommandPath(), "hdet ")
		if cmd.Flags().Lookup("out") != nil && !slices.Contains(servers, name) && !slices.ContainsFunc(writers, func(line string) bool { return strings.HasPrefix(line, name+" ") }) {
			t.Errorf("the table of writers lacks %s", name)
		}
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit((&app{stdout: io.Discard, report: newReporter(io.Discard)}).command())
}

// A fileTree is the content of the files in a folder, by their paths there.
type fileTree map[string]string

// readResults leaves out hidden names, and a run's log and checkpoints, which are not results.
func readResults(dir string) fileTree {
	files := fileTree{}
	toy.Check(fs.WalkDir(os.DirFS(dir), ".", func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case e.IsDir() && (e.Name()[0] == '.' || e.Name() == checkpointsName):
			return fs.SkipDir
		case !e.IsDir() && e.Name()[0] != '.' && e.Name() != logName:
			files[path] = string(toy.Must(os.ReadFile(filepath.Join(dir, path))))
		}
		return nil
	}))
	return files
}

func (files fileTree) write(dir string) {
	for name, content := range files {
		path := filepath.Join(dir, name)
		toy.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		toy.Check(os.WriteFile(path, []byte(content), 0o666))
	}
}

func writeInputs(t *testing.T, in string) {
	script := func(name string) []byte { return toy.Must(os.ReadFile(filepath.Join("testdata", "script", name))) }
	_, edge, _ := bytes.Cut(script("import.txtar"), []byte("-- edge.xml --\n"))
	edge, _, _ = bytes.Cut(edge, []byte("\n-- "))
	files := fileTree{"edge.xml": string(edge), "walk.bvh": toywalk.BVH(0, 2), "corpus/counts.dat": "2 0:20 1:15\n2 2:20 3:15\n", "corpus/vocab.txt": "rain\nsnow\nsoup\nsalt\n"}
	for _, name := range []string{"train-images-idx3", "train-labels-idx1", "t10k-images-idx3", "t10k-labels-idx1"} {
		files["mirror/"+name+"-ubyte.gz"] = strings.Repeat(name, 5000)
	}
	files.write(in)
	toy.Check(writeShapes(filepath.Join(in, "shapes")))
	toy.Check(writeSplit(filepath.Join(in, "few"), "train", 0, 2))
	toy.WriteGlyphs(filepath.Join(in, "glyphs"), 0, 3, 4, 1)
	toy.WriteVectors(filepath.Join(in, "vectors"), 0, 6, 6, 1)
	for _, line := range []string{
		"train --dataset few --parts 0 --out run",
		"index glyphs --descriptor strokes --out glyphs.index",
		"topics train --dataset corpus --topics 2 --out topics",
		"dbm train --dataset glyphs --hidden 12,6 --epochs 2 --out dbm",
		"oneshot train --dataset glyphs --method hdp-dbm --hidden 12 --features 12 --words 10 --epochs 2 --sweeps 5 --out deep",
	} {
		mustRun(t, in, line)
	}
	toy.Check(os.Rename(filepath.Join(in, "run", modelName), filepath.Join(in, "shapes.hdet")))
}

// runAndKill kills a command once it has made so many changes in dir/out, or never if that is 0.
// It returns the changes that it saw.
func runAndKill(dir, line string, after int) (changes int, err error) {
	watcher := toy.Must(fsnotify.NewWatcher())
	defer watcher.Close()
	watch := func(root string) {
		_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error { // it may be gone already
			if err == nil && e.IsDir() {
				_ = watcher.Add(path)
			}
			return nil
		})
	}
	watch(filepath.Join(dir, "out"))
	cmd, ended := hdetIn(dir, line), make(chan error)
	var said bytes.Buffer
	cmd.Stderr = &said
	toy.Check(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case event := <-watcher.Events:
			if changes++; changes == after {
				_ = cmd.Process.Kill() // it may have ended
			} else if event.Has(fsnotify.Create) {
				watch(event.Name)
			}
		case <-watcher.Errors:
		case err := <-ended:
			if err != nil {
				err = fmt.Errorf("%w: %s", err, &said)
			}
			return changes, err
		}
	}
}

// onSmallDisk runs a command with out on a file system that has $0 pages to spare, and copies the result back.
const onSmallDisk = `mv out before && mkdir out && mount -t tmpfs -o size=200m none out && cp -a before/. out &&
mount -o remount,size=$(($(df -k --output=used out | tail -n 1) + 4 * $0))k out || exit 9
"$@"
status=$?
cp -a out after && umount out && rm -r out before && mv after out || exit 9
exit $status`

func runOnSmallDisk(t *testing.T, dir, line string, pages int) error {
	said, err := hdetIn(dir, line, "unshare", "--map-root-user", "--mount", "sh", "-c", onSmallDisk, fmt.Sprint(pages)).CombinedOutput()
	if err != nil && (exitCode(err) != exitFailed || !bytes.Contains(said, []byte("no space left on device")) || bytes.Contains(said, []byte(".hdet-"))) {
		t.Errorf("on a full disk: %v\n%s", err, said)
	}
	return err
}

// TestNoFaultLosesOrCutsAnOutput meets each writer with a full disk and a kill at several points,
// in a folder with a file of the user's, and in one with an earlier output too.
func TestNoFaultLosesOrCutsAnOutput(t *testing.T) {
	if builtWithTag("purego") {
		t.Skip("training is slow without the assembly kernels")
	}
	home, mounts := t.TempDir(), canMount(t.TempDir())
	if !mounts {
		t.Log("no disk is filled, since this user cannot mount a small file system")
	}
	writeInputs(t, filepath.Join(home, "in"))
	for _, line := range writers {
		t.Run(strings.NewReplacer("../in/", "", "/", "_").Replace(line), func(t *testing.T) {
			t.Parallel()
			shares := []float64{0.4, 0.8}
			if isDemo := strings.HasPrefix(line, "demo"); isDemo && !*slow {
				t.Skip("the demo takes a minute; give -slow")
			} else if !isDemo && *slow {
				shares = []float64{0.01, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}
			}
			folder := func(files fileTree) string {
				dir := filepath.Join(home, rand.Text())
				files.write(filepath.Join(dir, "out"))
				return dir
			}
			usersOwn := fileTree{"notes.txt": "the user's own"}
			dir := folder(usersOwn)
			changes, err := runAndKill(dir, line, 0)
			if err != nil {
				t.Fatal(err)
			}
			whole, earlier, pages := readResults(filepath.Join(dir, "out")), maps.Clone(usersOwn), 0
			for name, content := range whole {
				if pages += len(content)/4096 + 1; usersOwn[name] == "" {
					earlier[name] = "an earlier " + name
				}
			}
			struck := map[string]int{}
			for i, share := range shares {
				for k, fault := range []string{"kill", "full disk"} {
					before, line := usersOwn, line
					// Neither a set that is fetched nor a sorting is replaced in place.
					if (i+k)%2 == 0 && !strings.HasPrefix(line, "data get") && !strings.Contains(line, "--sort-into") {
						before, line = earlier, line+" --force"
					}
					dir := folder(before)
					switch {
					case fault == "kill":
						_, err = runAndKill(dir, line, int(share*float64(changes))+1)
					case mounts:
						err = runOnSmallDisk(t, dir, line, int(share*float64(pages)))
					default:
						continue
					}
					if checkAftermath(t, fmt.Sprintf("after a %s at %g of `%s`", fault, share, line), dir, line, before, whole, err != nil) {
						struck[fault]++
					}
				}
			}
			t.Logf("faults that left work undone: %v", struck)
		})
	}
}

// checkAftermath looks at what a fault has left, and repeats the command if it left work undone.
func checkAftermath(t *testing.T, when, dir, line string, before, whole fileTree, failed bool) (undone bool) {
	after := readResults(filepath.Join(dir, "out"))
	for name := range before {
		if _, there := after[name]; !there {
			t.Errorf("%s, %s is lost", when, name)
		}
	}
	for name, content := range after {
		if old, was := before[name]; content != whole[name] && (!was || content != old) {
			t.Errorf("%s, %s has %d bytes, and is neither as it was nor whole", when, name, len(content))
		}
	}
	// A folder that is filled file by file is whole only once its journal is gone.
	journals := toy.Must(filepath.Glob(filepath.Join(dir, "out", ".hdet-*.moves")))
	if maps.Equal(after, whole) && len(journals) == 0 {
		return false
	} else if !failed {
		t.Errorf("%s, the command reported success", when)
	}
	if said, err := hdetIn(dir, line).CombinedOutput(); err != nil || !maps.Equal(readResults(filepath.Join(dir, "out")), whole) {
		t.Errorf("%s, the same command does not give the whole output: %v\n%s", when, err, said)
	}
	return true
}

func TestAnOutputThatCannotBeWrittenIsFoundBeforeTheWork(t *testing.T) {
	dir := t.TempDir()
	toy.Check(writeShapes(filepath.Join(dir, "shapes")))
	model := toy.Must(os.ReadFile(filepath.Join(checkout, "testdata", "detector-v1.hdet")))
	fileTree{"detector-v1.hdet": string(model), "file": "no folder", "shapes/test/" + sceneName(trainScenes): "no picture"}.write(dir)
	for _, line := range []string{"eval --model detector-v1.hdet --dataset shapes --out file/report", "detect shapes/test --draw file/drawn", "detect shapes/test --format voc --out file/voc"} {
		said, err := hdetIn(dir, line).CombinedOutput()
		if exitCode(err) != exitFailed || !bytes.Contains(said, []byte("cannot write file/")) || bytes.Contains(said, []byte("cannot read")) {
			t.Errorf("%s: %v\n%s", line, err, said)
		}
	}
}
