// Package compat holds the tests that keep hdet true to its releases.
//
// Each stored file in testdata has the answers that its release gave in testdata/answers.
// To add a kind or a version, add a case here and run `HDET_STORE=1 go test ./internal/compat`
// in the release that writes it. That stores what is missing, and replaces nothing.
// The cases use only the public API, so they also run in a checkout of an earlier release.
package compat
