package cli

import (
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/hierdet/hdet/internal/items/toywalk"
)

// TestMotionScripts runs scripts that start with toy walks: styles 0 to 3 in known/, short
// clips of 5 and 7 in examples/, and longer ones of 5 to 7 in gallery/.
func TestMotionScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/mocap",
		RequireExplicitExec: true,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"exits": command(2, exits), "picture": command(3, checkPicture)},
		Setup: func(env *testscript.Env) error {
			toywalk.Write(filepath.Join(env.WorkDir, "known"), 0, 4, 4)
			toywalk.Write(filepath.Join(env.WorkDir, "examples"), 5, 6, 2)
			toywalk.Write(filepath.Join(env.WorkDir, "examples"), 7, 8, 2)
			toywalk.Write(filepath.Join(env.WorkDir, "gallery"), 5, 8, 4)
			return nil
		},
	})
}
