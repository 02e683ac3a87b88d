// Package toynet gives tests a network: a tiny one with random weights, or the published one.
package toynet

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/safetensors"
)

// The shape of the tiny network.
const (
	Channels = 128
	Blocks   = 4
)

// Write puts a tiny DINOv2 with so many registers into a new folder. A seed gives the same bytes everywhere.
func Write(dir string, registers int, seed uint64) error {
	const side, hidden = 5, 2 * Channels
	r := rand.NewPCG(seed, 0)
	var arrays []safetensors.Array
	add := func(name string, mean, reach float32, shape ...int) {
		n := 1
		for _, d := range shape {
			n *= d
		}
		values := make([]float32, n)
		for i := range values {
			values[i] = mean + float32(float32(int16(r.Uint64()))*(reach/32768))
		}
		arrays = append(arrays, safetensors.Floats(name, shape, values))
	}
	layer := func(name string, mean, reach float32, shape ...int) {
		add(name+".weight", mean, reach, shape...)
		add(name+".bias", 0, 0.2, shape[0])
	}
	kind := "dinov2"
	if registers > 0 {
		kind = "dinov2_with_registers"
		add("embeddings.register_tokens", 0, 1, 1, registers, Channels)
	}
	add("embeddings.cls_token", 0, 1, 1, 1, Channels)
	add("embeddings.position_embeddings", 0, 0.5, 1, 1+side*side, Channels)
	layer("embeddings.patch_embeddings.projection", 0, 0.05, Channels, 3, backbone.Patch, backbone.Patch)
	layer("layernorm", 1, 0.5, Channels)
	for i := range Blocks {
		block := fmt.Sprintf("encoder.layer.%d.", i)
		for _, name := range []string{"attention.query", "attention.key", "attention.value", "output.dense"} {
			layer(block+"attention."+name, 0, 0.2, Channels, Channels)
		}
		layer(block+"mlp.fc1", 0, 0.2, hidden, Channels)
		layer(block+"mlp.fc2", 0, 0.1, Channels, hidden)
		for _, n := range []string{"1", "2"} {
			layer(block+"norm"+n, 1, 0.5, Channels)
			add(block+"layer_scale"+n+".lambda1", 0.3, 0.6, Channels)
		}
	}
	weights, err := safetensors.Encode(json.RawMessage(`{"format":"pt"}`), arrays)
	if err != nil {
		return err
	}
	config := fmt.Sprintf(`{"model_type": %q, "hidden_size": %d, "num_hidden_layers": %d, "num_attention_heads": 2, "mlp_ratio": 2, "image_size": %d, "num_register_tokens": %d}`,
		kind, Channels, Blocks, side*backbone.Patch, registers)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "config.json"), []byte(config), 0o666); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "model.safetensors"), weights, 0o666)
}

// Folder returns a temporary folder with a tiny network, and gives the test a cache of cells of its own.
func Folder(t *testing.T, registers int) string {
	t.Helper()
	t.Setenv("HDET_CACHE", t.TempDir())
	dir := t.TempDir()
	if err := Write(dir, registers, 1); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Published opens DINOv2-small. Without its weights it skips the test, or fails it if HDET_NEED_WEIGHTS is set.
func Published(t *testing.T, options backbone.Options) *backbone.Network {
	t.Helper()
	net, err := backbone.Open(t.Context(), "dinov2", options)
	if err != nil && os.Getenv("HDET_NEED_WEIGHTS") == "" {
		t.Skip("the test needs the network's weights: ", err)
	} else if err != nil {
		t.Fatal(err)
	}
	return net
}
