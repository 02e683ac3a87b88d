package dataset

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/arrays"
	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/textfile"
)

// pathFrom returns a file's path from root, with forward slashes.
func pathFrom(root, file string) string {
	rel, _ := filepath.Rel(root, file) // file was found by walking down from root
	return filepath.ToSlash(rel)
}

// folderShelves lists a set that has a folder, or a file, for each class.
func folderShelves(root string, files []string) (shelves []shelf) {
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !filetree.IsPicture(file) && !formats.HasExt(file, ".npy", ".bvh", ".amc")
	})
	parts := make([][]string, len(files))
	for i, file := range files {
		parts[i] = strings.Split(pathFrom(root, file), "/")
	}
	depth := splitDepth(parts)
	for i, file := range files {
		sh, rest := shelf{format: "folders", name: path.Join(parts[i]...), file: file}, parts[i]
		if depth >= 0 {
			if sh.split = splitAt(rest, depth); sh.split == "" {
				continue // such as Omniglot's one-shot runs
			}
			rest = rest[depth+1:]
		}
		class, group := strings.TrimSuffix(rest[0], path.Ext(rest[0])), ""
		if n := len(rest); n > 1 {
			class, group = path.Join(rest[:n-1]...), path.Join(rest[:n-2]...)
		}
		class, group = cmp.Or(textfile.Name(class), class), textfile.Name(group)
		sh.read = func(add func(string, string, *arrays.Array, int)) error {
			if !formats.HasExt(file, ".npy") {
				add(class, group, nil, 0)
				return nil
			}
			a, err := arrays.Read(file)
			if err != nil {
				return err
			}
			if len(a.Shape) == 0 { // one vector
				a.Shape, a.Rows = []int{a.Rows}, min(a.Rows, 1)
			}
			for row := range a.Rows {
				add(class, group, a, row)
			}
			return nil
		}
		shelves = append(shelves, sh)
	}
	return shelves
}

// splitAt returns the split that a path's folder at depth is named after. A split has
// folders in it: CIFAR-100 has a class named "train".
func splitAt(parts []string, depth int) string {
	if len(parts) < depth+3 {
		return ""
	}
	switch strings.ToLower(parts[depth]) {
	case "images_background":
		return "train"
	case "images_evaluation":
		return "test"
	}
	return splitOfFolder(parts[depth])
}

// splitDepth returns the depth of the folders of splits, or -1. They may lie below a folder
// that holds everything, as an archive leaves them.
func splitDepth(paths [][]string) int {
	for depth := 0; len(paths) > 0; depth++ {
		if slices.ContainsFunc(paths, func(p []string) bool { return splitAt(p, depth) != "" }) {
			return depth
		}
		if slices.ContainsFunc(paths, func(p []string) bool { return len(p) <= depth+1 || p[depth] != paths[0][depth] }) {
			break
		}
	}
	return -1
}
