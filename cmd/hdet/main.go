// Hdet trains and runs object detectors from few examples. Run `hdet --help` for
// its commands.
package main

import (
	"os"

	"github.com/hierdet/hdet/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
