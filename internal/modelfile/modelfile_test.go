package modelfile

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hierdet/hdet/internal/proptest"
	"github.com/hierdet/hdet/internal/safetensors"
)

func sample() *File {
	return &File{
		Kind: "detector", Version: 2, Classes: []string{"<b>", "café"}, Groups: [][]string{{"<b>", "café"}},
		Settings: json.RawMessage(`{"cell":8}`),
		Floats:   map[string]Tensor[float32]{"w": {Shape: []int{1, 2}, Data: []float32{1, -2}}},
		Bytes:    map[string]Tensor[uint8]{"a": {Shape: []int{3}, Data: []uint8{7, 8, 9}}},
	}
}

func encoded(t testing.TB, f *File) []byte {
	data, err := Encode(f)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// resealed gives altered content a matching checksum, so that the checks behind it are reached.
func resealed(data []byte) []byte {
	data = bytes.Clone(data)
	if len(data) >= checksumEnd {
		copy(data[checksumStart:], checksum(data))
	}
	return data
}

func TestTheBytesAreSafetensorsWithTheDocumentedChecksum(t *testing.T) {
	data := encoded(t, sample())
	length := binary.LittleEndian.Uint64(data)
	type tensor struct {
		Dtype   string
		Shape   []int
		Offsets []int `json:"data_offsets"`
	}
	var header struct {
		Meta map[string]string `json:"__metadata__"`
		W, A tensor
	}
	if err := json.Unmarshal(data[8:8+length], &header); err != nil || length%8 != 0 {
		t.Fatalf("a header of %d bytes: %v", length, err)
	}
	if got := fmt.Sprint(header.W, header.A, header.Meta["format"], " ", header.Meta["version"]); got != "{F32 [1 2] [0 8]} {U8 [3] [8 11]}hdet 2" {
		t.Errorf("the header says %s", got)
	}
	if body := string(data[8+length:]); body != "\x00\x00\x80\x3f\x00\x00\x00\xc0\x07\x08\x09" {
		t.Errorf("the body is % x", body)
	}
	sum := header.Meta["checksum"]
	if want := fmt.Sprintf("%x", sha256.Sum256(bytes.Replace(data, []byte(sum), bytes.Repeat([]byte("0"), 64), 1))); sum != want {
		t.Errorf("the checksum is %s, want %s", sum, want)
	}
}

func TestEverythingComesBackBitForBit(t *testing.T) {
	proptest.Check(t, func(t *rapid.T) {
		f := &File{
			Kind: "k" + rapid.String().Draw(t, "kind"), Version: rapid.IntMin(1).Draw(t, "version"),
			Classes: rapid.SliceOf(rapid.String()).Draw(t, "classes"),
			Groups:  rapid.SliceOfN(rapid.SliceOf(rapid.String()), 0, 3).Draw(t, "groups"),
			Floats:  map[string]Tensor[float32]{}, Bytes: map[string]Tensor[uint8]{},
		}
		for _, name := range rapid.SliceOfN(rapid.String(), 0, 3).Draw(t, "names") {
			rows, columns := rapid.IntRange(0, 3).Draw(t, "rows"), rapid.IntRange(0, 3).Draw(t, "columns")
			n, shape := rows*columns, []int{rows, columns}
			f.Floats["f"+name] = Tensor[float32]{shape, rapid.SliceOfN(rapid.Map(rapid.Uint32(), math.Float32frombits), n, n).Draw(t, "floats")}
			f.Bytes["b"+name] = Tensor[uint8]{shape, rapid.SliceOfN(rapid.Uint8(), n, n).Draw(t, "bytes")}
		}
		data, err := Encode(f)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Decode("m", data)
		if err != nil {
			t.Fatal(err)
		}
		if again, _ := Encode(got); !bytes.Equal(again, data) || got.Kind != f.Kind || !slices.Equal(got.Classes, f.Classes) {
			t.Fatalf("%+v came back as %+v", f, got)
		}
	})
}

func TestABufferServesOneFileAfterAnother(t *testing.T) {
	path, buffer := filepath.Join(t.TempDir(), "m.hdet"), bytes.NewBufferString("of another file")
	if err := Write(path, sample()); err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if got, err := ReadInto(path, buffer); err != nil || !bytes.Equal(encoded(t, got), encoded(t, sample())) {
			t.Fatalf("got %+v, error %v", got, err)
		}
	}
}

func TestEveryCutAndEveryChangedByteIsNoticed(t *testing.T) {
	data := encoded(t, sample())
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{data[:i], changed} {
			if _, err := Decode("m.hdet", damaged); err == nil || !strings.HasPrefix(err.Error(), "m.hdet: ") || strings.Contains(err.Error(), "\n") {
				t.Fatalf("damage at byte %d: %v", i, err)
			}
		}
	}
}

func TestReadNamesTheFileAndTheCause(t *testing.T) {
	data, path := encoded(t, sample()), filepath.Join(t.TempDir(), "m.hdet")
	altered := func(old, replacement string) []byte {
		return resealed(bytes.Replace(data, []byte(old), []byte(replacement), 1))
	}
	for cause, content := range map[string][]byte{
		"is empty":                    nil,
		"git lfs pull":                []byte("version https://git-lfs.github.com/spec/v1\n"),
		"not a file written by hdet":  []byte(strings.Repeat("weights ", 40)),
		"cut short":                   data[:len(data)-1],
		"longer than its header says": append(bytes.Clone(data), 0),
		"checksum does not match":     append(bytes.Clone(data[:len(data)-1]), 0),
		"cannot be 8 bytes":           altered("[1,2]", "[9,9]"),
		"out of place":                altered("[8,11]", "[7,11]"),
		"install a newer hdet":        altered("F32", "F16"),
	} {
		if err := os.WriteFile(path, content, 0o666); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.HasPrefix(err.Error(), path+": ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

func TestExpectChecksKindAndVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "m.hdet")
	if err := Write(path, sample()); err != nil {
		t.Fatal(err)
	}
	f, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	if f.Expect("detector", 2) != nil || f.Expect("detector", 3) != nil || string(f.Settings) != `{"cell":8}` {
		t.Errorf("read %+v", f)
	}
	for want, err := range map[string]error{`kind "index" is needed`: f.Expect("index", 2), "newer hdet": f.Expect("detector", 1)} {
		if err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEncodeRefusesWhatCouldNotBeReadBack(t *testing.T) {
	for want, spoil := range map[string]func(*File){
		"kind and a version": func(f *File) { f.Version = 0 },
		"20,000":             func(f *File) { f.Classes = make([]string, maxClasses+1) },
		"settings":           func(f *File) { f.Settings = json.RawMessage("{") },
		"has shape":          func(f *File) { f.Floats["x"] = Tensor[float32]{Shape: []int{1 << 16, 1 << 16, 1 << 16, 1 << 16}} },
		"two tensors":        func(f *File) { f.Bytes["w"] = f.Bytes["a"] },
		"cannot be called":   func(f *File) { f.Bytes[safetensors.MetadataKey] = f.Bytes["a"] },
	} {
		f := sample()
		spoil(f)
		if _, err := Encode(f); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(encoded(f, sample()))
	f.Add(encoded(f, &File{Kind: "index", Version: 1}))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode("m", resealed(data))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "m: ") {
				t.Fatalf("%q does not name the file", err)
			}
			return
		}
		if _, err := Decode("m", encoded(t, file)); err != nil {
			t.Fatalf("what was read cannot be stored again: %v", err)
		}
	})
}
