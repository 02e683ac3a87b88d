package configs_test

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/configs"
)

func TestEachPresetIsYAMLThatNamesItsOwnSet(t *testing.T) {
	for _, name := range configs.Names() {
		text, ok := configs.Preset(strings.ToUpper(name))
		var preset struct{ Dataset string }
		if err := yaml.Unmarshal(text, &preset); !ok || err != nil || !strings.HasPrefix(name+"-", preset.Dataset+"-") {
			t.Errorf("%s: found %v, error %v, dataset %q", name, ok, err, preset.Dataset)
		}
	}
}

func TestAPathIsNoPreset(t *testing.T) {
	for _, name := range []string{"", "sun.yaml", "./sun", "../configs/sun", "data/sun"} {
		if _, ok := configs.Preset(name); ok {
			t.Errorf("%q was taken for a preset", name)
		}
	}
}

func ExamplePreset() {
	text, ok := configs.Preset("SUN")
	fmt.Println(ok, strings.Contains(string(text), "dataset: sun"))
	// Output: true true
}
