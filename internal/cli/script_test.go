package cli

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/hub"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

var (
	slow      = flag.Bool("slow", false, "also run the scripts that take a minute")
	onCluster = flag.Bool("cluster", false, "also run the scripts that need the cluster of .ci/cluster")
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"hdet": func() { os.Exit(Main()) }, "resave": resave})
}

// TestScripts runs each file of testdata/script in an empty folder, with no HDET_*
// variable set. Besides testscript's own commands, a script has:
//
//	exits N hdet ARG...   run hdet, and expect the exit code N
//	picture FILE W H      expect a picture of W x H pixels
//	damage FILE cut|flip  drop the second half of a file, or change its last byte
//	shapes                write a small labelled set into shapes/
//	trainval DIR          write 20 such scenes as a split of that name
//	trained               shapes, and the files of a run on it (see sharedRun)
//	found                 expect the lines of `hdet detect` to match the shapes' labels
//	glyphs DIR A B N      write N drawings of each class from A up to B; vectors does likewise
//	network DIR           write a tiny network with random weights; $SCENE is a picture of 7 x 10 of its cells
//	manual PAGE [SKIP]    run the commands of a page of the manual, but for those that match SKIP
//	[mounts]              holds if this user can mount a file system in a namespace
//	[weights]             holds if DINOv2-small is on this machine; $WEIGHTS is the hub's cache
//	[data]                holds if $HDET_DATA, which is $DATA in a script, has the part models and the clips
//	[slow]                holds if the tests were given -slow
//	[cluster]             holds if they were given -cluster; SLURM_CONF is then passed on
//	[opencv]              holds in the build with OpenCV
//	[purego]              holds in the purego build, where training takes ten times as long
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("SLURM_CONF", os.Getenv("SLURM_CONF"))
			env.Setenv("WEIGHTS", hub.FromEnvironment().Cache)
			env.Setenv("DATA", os.Getenv("HDET_DATA"))
			env.Setenv("TOYS", filepath.Join(checkout, "testdata", "toy-scene.png"))
			env.Setenv("SCENE", filepath.Join(checkout, "internal", "backbone", "testdata", "scene.png"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   command(2, exits),
			"picture": command(3, checkPicture),
			"damage":  command(2, damage),
			"shapes":  command(0, func(ts *testscript.TestScript, _ []string) { ts.Check(writeShapes(ts.MkAbs("shapes"))) }),
			"trainval": command(1, func(ts *testscript.TestScript, args []string) {
				ts.Check(writeSplit(ts.MkAbs(args[0]), "trainval", 0, 20))
			}),
			"trained": command(0, sharedRun(t.TempDir())),
			"glyphs":  command(4, toySet(toy.WriteGlyphs)),
			"vectors": command(4, toySet(toy.WriteVectors)),
			"network": command(1, func(ts *testscript.TestScript, args []string) { ts.Check(toynet.Write(ts.MkAbs(args[0]), 0, 1)) }),
			"manual":  command(1, runManual),
			"found":   command(0, checkFound),
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "weights":
				_, err := backbone.Open(t.Context(), "dinov2", backbone.Options{NoCache: true})
				return err == nil || os.Getenv("HDET_NEED_WEIGHTS") != "", nil
			case "data":
				data := os.Getenv("HDET_DATA")
				return data != "" && exists(filepath.Join(data, "dpm-models")) && exists(filepath.Join(data, "mocap")), nil
			case "slow":
				return *slow, nil
			case "mounts":
				return canMount(t.TempDir()), nil
			case "cluster":
				return *onCluster, nil
			case "purego", "opencv":
				return builtWithTag(name), nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
	})
}

func canMount(dir string) bool {
	return exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", dir).Run() == nil
}

func builtWithTag(tag string) bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool {
		return s.Key == "-tags" && slices.Contains(strings.Split(s.Value, ","), tag)
	})
}

// command adapts a script command that cannot be negated.
func command(leastArgs int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("this command takes no ! and needs %d arguments", leastArgs)
		}
		do(ts, args)
	}
}

// exitCode returns the code of a process that ended with err, or -1 if it never ran.
func exitCode(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

func exits(ts *testscript.TestScript, args []string) {
	if err := ts.Exec(args[1], args[2:]...); strconv.Itoa(exitCode(err)) != args[0] {
		ts.Fatalf("exit code %d (%v), want %s", exitCode(err), err, args[0])
	}
}

func checkPicture(ts *testscript.TestScript, args []string) {
	m, err := imaging.Load(ts.MkAbs(args[0]))
	ts.Check(err)
	if strconv.Itoa(m.Width) != args[1] || strconv.Itoa(m.Height) != args[2] {
		ts.Fatalf("%s is %d x %d", args[0], m.Width, m.Height)
	}
}

func damage(ts *testscript.TestScript, args []string) {
	content := []byte(ts.ReadFile(args[0]))
	switch args[1] {
	case "cut":
		content = content[:len(content)/2]
	case "flip":
		content[len(content)-1] ^= 1
	default:
		ts.Fatalf("unknown damage %q", args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), content, 0o666))
}

// toySet adapts a writer of classes. Each folder's name seeds its items.
func toySet(write func(dir string, first, end, n int, seed uint64) string) func(*testscript.TestScript, []string) {
	return func(ts *testscript.TestScript, args []string) {
		number := func(i int) int { return toy.Must(strconv.Atoi(args[i])) }
		write(ts.MkAbs(args[0]), number(1), number(2), number(3), uint64(len(args[0])))
	}
}
