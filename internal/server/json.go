package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

type statusError struct {
	error
	status int
}

// Errorf returns an error that [Fail] answers with a status.
func Errorf(status int, format string, args ...any) error {
	return statusError{fmt.Errorf(format, args...), status}
}

// Fail answers with {"error": MESSAGE}, and the error's own status or else 500.
func Fail(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if known, ok := errors.AsType[statusError](err); ok {
		status = known.status
	}
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	reply(w, status, struct {
		Error string `json:"error"`
	}{err.Error()})
}

func reply[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // a client that has left cannot be told
}

// JSON returns a handler that answers with a function's value, or its error.
func JSON[T any](answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if value, err := answer(r); err != nil {
			Fail(w, err)
		} else {
			reply(w, http.StatusOK, value)
		}
	}
}

// Body reads a request's JSON.
func Body[T any](r *http.Request) (T, error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return decode[T](decoder)
}

// ForeignBody is [Body] for another program's requests, which hold more fields than hdet knows.
func ForeignBody[T any](r *http.Request) (T, error) { return decode[T](json.NewDecoder(r.Body)) }

func decode[T any](decoder *json.Decoder) (value T, _ error) {
	err := decoder.Decode(&value)
	if large, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return value, Errorf(http.StatusRequestEntityTooLarge, "the request is larger than %d bytes", large.Limit)
	} else if err != nil {
		return value, Errorf(http.StatusBadRequest, "the request's JSON: %w", err)
	}
	return value, nil
}
