// Package wiretest pins the JSON that wire types put into stored files.
package wiretest

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// Expect compares the keys and value types of T with the lines of testdata/wire/NAME.txt, at the
// module's root. Every field needs a json tag, so Go's names play no part. A missing
// listing is written if HDET_STORE is set; one that exists is never replaced.
func Expect[T any](t *testing.T, name string) {
	t.Helper()
	have := fields(t, "", reflect.TypeFor[T]())
	slices.Sort(have)
	path := filepath.Join(moduleRoot(t), "testdata", "wire", name+".txt")
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) && os.Getenv("HDET_STORE") != "" {
		text = []byte(strings.Join(have, "\n") + "\n")
		err = os.WriteFile(path, text, 0o666)
	}
	if err != nil {
		t.Fatal(err)
	}
	want := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	for _, line := range want {
		if !slices.Contains(have, line) {
			t.Errorf("stored files hold %q, which %v no longer reads", line, reflect.TypeFor[T]())
		}
	}
	for _, line := range have {
		if !slices.Contains(want, line) {
			t.Errorf("%q is new: if files without it still read the same, add it to %s", line, path)
		}
	}
}

// fields returns a line for each plain value: its path of keys, and its type.
func fields(t *testing.T, path string, typ reflect.Type) (lines []string) {
	t.Helper()
	switch typ.Kind() {
	case reflect.Pointer:
		return fields(t, path, typ.Elem())
	case reflect.Slice, reflect.Map:
		return fields(t, path+"[]", typ.Elem())
	case reflect.Array:
		return fields(t, fmt.Sprintf("%s[%d]", path, typ.Len()), typ.Elem())
	case reflect.Struct:
		for field := range typ.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key == "" || key == "-" {
				t.Errorf("%v is no wire type: its field %s has no key in a json tag", typ, field.Name)
				continue
			}
			lines = append(lines, fields(t, path+"."+key, field.Type)...)
		}
		return lines
	}
	return []string{path + " " + typ.Kind().String()}
}

func moduleRoot(t *testing.T) string {
	t.Helper()
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); missing == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the module: ", err)
	return ""
}
