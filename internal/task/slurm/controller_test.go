//go:build unix

package slurm

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/toy"
)

// imitation stands in for Slurm's three commands. Each call of sbatch takes the next line of
// the file "answers", which is a verdict and a complaint. An array that is taken waits for $REASON,
// and its task is done at the third look at the queue. One that is late is taken with the next.
const imitation = `#!/bin/sh
cd "${0%/*}"
case "${0##*/} $*" in
sbatch*)
	for arg; do case $arg in --comment=*) comment=${arg#*=} ;; esac; done
	echo >>calls
	n=$(($(wc -l <calls)))
	set -- $(sed -n "${n}p" answers)
	case ${1:-taken} in
	taken) cat late >>arrays; echo "$n $comment" >>arrays ;;
	late) echo "$n $comment" >late ;;
	esac
	[ $# -gt 1 ] || { echo "$n"; exit; }
	shift
	echo "sbatch: error: Batch job submission failed: $*" >&2
	exit 1 ;;
squeue*%k*) cat arrays ;;
squeue*)
	sed "s/ .*/_0 PENDING $REASON/" arrays
	echo >>looks
	[ $(wc -l <looks) -lt 3 ] || touch output ;;
scancel*--name*) : >arrays ;;
scancel*) for id; do :; done; grep -v "^$id " arrays >kept; mv kept arrays ;;
esac
`

// imitate puts the imitation on the PATH, and returns its folder.
func imitate(t *testing.T, answers ...string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"sbatch": imitation, "squeue": imitation, "scancel": imitation, "answers": strings.Join(answers, "\n"), "arrays": "", "late": "",
	} {
		toy.Check(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o755))
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return dir
}

// runImitated runs one task, and counts the calls of sbatch and the arrays that are left.
func runImitated(t *testing.T, patience time.Duration, answers ...string) (calls, arrays int, err error) {
	dir := imitate(t, answers...)
	c := &Cluster{Options: Options{Dir: dir, Jobs: 1, Note: func(string) {}, Warn: func(string) {}}, checkEvery: time.Millisecond, patience: patience}
	err = c.Run(t.Context(), []task.Task{{Output: filepath.Join(dir, "output")}}, func(int) {})
	lines := func(name string) int {
		return strings.Count(string(toy.Must(os.ReadFile(filepath.Join(dir, name)))), "\n")
	}
	return lines("calls"), lines("arrays"), err
}

func TestABusyControllerIsWaitedForAndGetsOneArray(t *testing.T) {
	const timeout, absent = "Socket timed out on send/recv operation", "Unable to contact slurm controller (connect failure)"
	for name, c := range map[string]struct {
		answers []string
		calls   int
	}{
		"restarting":          {[]string{"lost " + absent, "lost " + absent}, 3},
		"overloaded":          {[]string{"lost Resource temporarily unavailable"}, 2},
		"request lost":        {[]string{"lost " + timeout}, 2},
		"answer lost":         {[]string{"taken " + timeout}, 1},
		"request served late": {[]string{"late " + timeout}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			if calls, arrays, err := runImitated(t, time.Minute, c.answers...); err != nil || calls != c.calls || arrays != 1 {
				t.Errorf("got %v after %d calls of sbatch, with %d arrays", err, calls, arrays)
			}
		})
	}
}

func TestARefusalAndALongSilenceEndTheRun(t *testing.T) {
	for complaint, patience := range map[string]time.Duration{"Invalid account": time.Minute, "Unable to contact slurm controller": 0} {
		if calls, _, err := runImitated(t, patience, "lost "+complaint); err == nil || !strings.Contains(err.Error(), complaint) || calls != 1 {
			t.Errorf("got %v after %d calls of sbatch", err, calls)
		}
	}
}

func TestOnlyLimitsThatCannotClearEndTheRun(t *testing.T) {
	for fatal, reasons := range map[bool]string{
		true:  "PartitionTimeLimit QOSMaxWallDurationPerJobLimit QOSMaxMemoryPerJob AssocMaxMemPerNode AssocMaxCpuMinutesPerJobLimit QOSMinGRES MaxMemPerLimit",
		false: "QOSGrpCpuLimit AssocGrpMemLimit QOSMaxJobsPerUserLimit QOSMaxNodePerUserLimit AssocMaxJobsLimit MaxCpuPerAccount PartitionNodeLimit",
	} {
		for reason := range strings.FieldsSeq(reasons) {
			t.Setenv("REASON", reason)
			if _, arrays, err := runImitated(t, time.Minute); (err != nil) != fatal || fatal && (arrays > 0 || !strings.Contains(err.Error(), reason)) {
				t.Errorf("%s: got %v, with %d arrays left", reason, err, arrays)
			}
		}
	}
}

func TestOtherClustersAreRefused(t *testing.T) {
	for _, variable := range []string{"SBATCH_CLUSTERS", "SLURM_CLUSTERS"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, "west")
			if _, err := Open(t.Context(), Options{Dir: filepath.Join(imitate(t), "jobs")}); err == nil || !strings.Contains(err.Error(), "unset "+variable) {
				t.Errorf("got %v", err)
			}
		})
	}
}
