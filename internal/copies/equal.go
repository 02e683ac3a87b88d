package copies

import (
	"crypto/sha256"
	"io"
	"os"
)

// equal returns, for each file, the position of the first that has the same bytes. One
// that has no earlier copy, or cannot be read, has its own.
func equal(paths []string) []int {
	original, bySize := make([]int, len(paths)), map[int64][]int{}
	for i, path := range paths {
		original[i] = i
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			bySize[info.Size()] = append(bySize[info.Size()], i)
		}
	}
	for _, files := range bySize {
		first := map[string]int{}
		for _, i := range files {
			if len(files) == 1 {
				break
			}
			sum, err := digest(paths[i])
			if at, seen := first[sum]; seen {
				original[i] = at
			} else if err == nil {
				first[sum] = i
			}
		}
	}
	return original
}

func digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, f)
	return string(sum.Sum(nil)), err
}
