// Package copies finds pictures that are copies of each other.
//
// Equal files have the same SHA-256. Near copies, which were resized, compressed again or mirrored,
// are compared as grey thumbnails of 32 x 32 pixels. The signs of a thumbnail's lowest 8 x 8 cosine
// coefficients are its hash, and mirroring flips those of odd horizontal frequency. Only thumbnails
// whose hashes agree in all but one bit of some quarter are compared, so the work grows with
// the number of pictures and not with that of their pairs.
package copies

import (
	"crypto/sha256"
	"io"
	"os"
)

// Equal returns, for each file, the position of the first that has the same bytes. One
// that has no earlier copy, or cannot be read, has its own.
func Equal(paths []string) []int {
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
