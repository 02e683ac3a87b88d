// Command labelling times `hdet label` on a set's photos, as its page would ask.
//
//	go run ./benchmarks/labelling [-set voc2007] [-photos 2000] [-copies 10] HDET [FLAG...]
//
// The folder has so many links to each photo, and the flags go to hdet. A first start prepares them, and a second is timed.
// The classes get names that the model does not know, so they are learned from their boxes. It needs Linux.
package main

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/player"
	"github.com/hierdet/hdet/dataset"
)

const answers, listed = 50, 60

func main() {
	photos, copies := flag.Int("photos", 2000, "different photos"), flag.Int("copies", 1, "links to each photo")
	name := flag.String("set", "voc2007", "a set under $HDET_DATA that has VOC's classes")
	flag.Parse()
	if flag.NArg() == 0 {
		log.Fatal("name the hdet program")
	} else if err := measure(context.Background(), flag.Args(), *name, *photos, *copies); err != nil {
		log.Fatal(err)
	}
}

// session is a running hdet.
type session struct {
	player.Player
	cmd *exec.Cmd
}

func start(hdet []string, folder player.Folder) (session, error) {
	cmd := exec.Command(hdet[0], append([]string{"label", folder.Path, "--no-browser", "--jobs", "2"}, hdet[1:]...)...)
	out, err := cmd.StdoutPipe()
	if err = errors.Join(err, cmd.Start()); err != nil {
		return session{}, err
	}
	url, err := bufio.NewReader(out).ReadString('\n')
	return session{player.Player{Folder: folder, URL: strings.TrimSpace(url)}, cmd}, err
}

func (s session) stop() { _, _ = s.cmd.Process.Signal(os.Interrupt), s.cmd.Wait() }

func (s session) proc(file string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", s.cmd.Process.Pid, file))
	return string(text)
}

// processor returns the seconds that hdet has used.
func (s session) processor() float64 {
	var user, system float64
	_, _ = fmt.Sscan(strings.Join(strings.Fields(s.proc("stat"))[13:15], " "), &user, &system)
	return (user + system) / 100
}

// times holds the seconds of each try, on the clock and of hdet's processor time.
type times struct{ wall, processor []float64 }

func (t *times) add(s session, step func() error) error {
	began, spent := time.Now(), s.processor()
	err := step()
	t.wall, t.processor = append(t.wall, time.Since(began).Seconds()), append(t.processor, s.processor()-spent)
	return err
}

func (t times) String() string {
	summary := func(x []float64) string {
		x = slices.Sorted(slices.Values(x))
		return fmt.Sprintf("median %.2f s, 95%% within %.2f, most %.2f", x[len(x)/2], x[len(x)*95/100], x[len(x)-1])
	}
	return summary(t.wall) + "; processor time: " + summary(t.processor)
}

func measure(ctx context.Context, hdet []string, name string, photos, copies int) error {
	set, err := dataset.Open(ctx, name, dataset.Options{Prefer: "train"})
	if err != nil {
		return err
	}
	set.Items = set.Items[:min(photos, len(set.Items))]
	for c := range set.Classes {
		set.Classes[c] = "my " + set.Classes[c]
	}
	dir, err := os.MkdirTemp("", "labelling")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	folder, err := player.Link(filepath.Join(dir, "photos"), set, copies)
	for second := 0; second < 2 && err == nil; second++ {
		err = visit(hdet, folder, set, second == 1)
	}
	return err
}

func visit(hdet []string, folder player.Folder, set *dataset.Dataset, play bool) error {
	began := time.Now()
	s, err := start(hdet, folder)
	if err != nil {
		return err
	}
	defer s.stop()
	first := player.Name(&set.Items[0])
	for _, route := range []string{"", "api/state", "api/photos?count=48", "api/photo?name=" + first, "api/picture?side=1600&name=" + first} {
		if _, err := s.Get(route); err != nil {
			return err
		}
	}
	fmt.Printf("the first photo after %.2f s, and %.2f s of processor time\n", time.Since(began).Seconds(), s.processor())
	err = s.AwaitPrepared()
	fmt.Printf("all prepared after %.1f s, and %.1f s of processor time\n", time.Since(began).Seconds(), s.processor())
	if err != nil || !play {
		return err
	}
	return s.play(set)
}

func (s session) play(set *dataset.Dataset) error {
	var named, answered times
	for _, class := range []string{"my bird", "my bus", "my cow", "my motorbike", "my sofa"} {
		wanted := func(o dataset.Object) bool { return !o.Ignore && set.Classes[o.Class] == class }
		it := &set.Items[slices.IndexFunc(set.Items, func(it dataset.Item) bool { return slices.ContainsFunc(it.Objects, wanted) })]
		step, kept := func() error { return s.Draw(it, it.Objects[slices.IndexFunc(it.Objects, wanted)]) }, &named
		for range 1 + answers {
			if err := kept.add(s, func() error {
				if err := step(); err != nil {
					return err
				}
				list, err := s.Matches(class, "best", listed)
				step = func() error {
					_, err := s.Answer(list.Matches[0])
					return err
				}
				return err
			}); err != nil {
				return err
			}
			kept = &answered
		}
	}
	fmt.Printf("from naming a box to its matches: %v\nfrom an answer to the new list: %v\n%s\n", named, answered, regexp.MustCompile(`VmHWM.*`).FindString(s.proc("status")))
	return nil
}
