package safetensors

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
)

func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

func open(data []byte) (*File, error) { return Open(bytes.NewReader(data), int64(len(data))) }

func TestWhatIsWrittenIsRead(t *testing.T) {
	long := make([]float32, 40_001)
	for i := range long {
		long[i] = float32(i) / 7
	}
	data, err := Encode([]byte(`{"a":"b"}`), []Array{Floats("x", []int{1, len(long)}, long), Bytes("b", []int{2}, []byte{7, 8})})
	if err != nil {
		t.Fatal(err)
	}
	f, err := open(data)
	if err != nil {
		t.Fatal(err)
	}
	floats, _ := f.Floats([]float32{9}, f.Tensors[0])
	raw, _ := f.Bytes(f.Tensors[1])
	if string(f.Metadata) != `{"a":"b"}` || floats[0] != 9 || !slices.Equal(floats[1:], long) || string(raw) != "\x07\x08" {
		t.Errorf("got %s, %v and %v", f.Metadata, floats[:3], raw)
	}
}

func TestHalves(t *testing.T) {
	inf := float32(math.Inf(-1))
	for kind, c := range map[string]struct {
		data string
		want []float32
	}{
		"F16":  {"\x00\x3c\xff\xfb\x01\x00\x00\xfc", []float32{1, -65504, 0x1p-24, inf}},
		"BF16": {"\x80\x3f\x20\xc0\x00\x00\x80\xff", []float32{1, -2.5, 0, inf}},
	} {
		f, err := open(file(`{"x":{"dtype":"`+kind+`","shape":[4],"data_offsets":[0,8]}}`, c.data))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := f.Floats(nil, f.Tensors[0]); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, %v; want %v", kind, got, err, c.want)
		}
	}
}

const one = `"x":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}`

var faults = map[string][]byte{
	"it is empty":                nil,
	"Git LFS pointer":            []byte("version https://git-lfs.github.com/spec/v1\n"),
	"not a safetensors file":     []byte("<!DOCTYPE html><title>Sign in</title>"),
	"cut short":                  file("{"+one+"}", "123"),
	"it is cut short":            []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"),
	"longer than its header":     file("{"+one+"}", "12345"),
	"header cannot be read":      file("{"+one, "1234"),
	`tensor "y" is out of place`: file("{"+one+","+strings.Replace(one, "x", "y", 1)+"}", "1234"),
	"cannot be 4 bytes":          file("{"+strings.Replace(one, "[1]", "[4294967296,4294967296]", 1)+"}", "1234"),
}

func TestFaultsAreNamed(t *testing.T) {
	for want, data := range faults {
		f, err := open(data)
		if err == nil {
			_, err = f.Floats(nil, f.Tensors[0])
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzOpen(f *testing.F) {
	f.Add(file(`{"__metadata__":{},`+one+`,"h":{"dtype":"F16","shape":[],"data_offsets":[4,6]}}`, "123456"))
	for _, data := range faults {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := open(data)
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error is not one line: %v", err)
			}
			return
		}
		values := 0
		for _, tensor := range file.Tensors {
			floats, err := file.Floats(nil, tensor)
			raw, _ := file.Bytes(tensor)
			if values += max(len(floats), len(raw)); (err == nil) != (tensor.CheckFloats() == nil) {
				t.Errorf("%v passes its check but is not read: %v", tensor, err)
			}
		}
		if values > len(data) {
			t.Errorf("%d values from %d bytes", values, len(data))
		}
	})
}
