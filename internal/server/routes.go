package server

import (
	"net/http"
	"slices"
	"strings"
)

// Routes holds handlers by a method and a path, as "POST /v1/detect".
type Routes map[string]http.Handler

// Handler serves the routes, and refuses any other path or method in JSON, as [Fail] does.
func (routes Routes) Handler() http.Handler {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for pattern, handler := range routes {
		mux.Handle(pattern, handler)
		method, path, _ := strings.Cut(pattern, " ")
		methods[path] = append(methods[path], method)
	}
	for path, allowed := range methods {
		slices.Sort(allowed)
		mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			Fail(w, Errorf(http.StatusMethodNotAllowed, "this route takes only %s", strings.Join(allowed, " and ")))
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		Fail(w, Errorf(http.StatusNotFound, "there is no route %q", r.URL.Path))
	})
	return mux
}
