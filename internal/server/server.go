// Package server is what hdet's HTTP commands share: listening, the checks that a server on a
// user's machine needs, JSON bodies, and a clean stop.
//
// Any web page that the user visits can send requests to loopback, and can have its own name resolve
// there. So a request must name this machine in Host, and must not come from another origin. On any
// other address the machine's names are unknown, and a token takes the place of the Host check.
package server

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// Options are the settings of a [Server].
type Options struct {
	// Address is HOST:PORT. Port 0 takes any that is free.
	Address string
	// Token, if set, must come with each request: as a bearer token, as a password, or as ?token= in
	// the first address that a browser opens.
	Token string
	// MaxBody is the most bytes in a request's body.
	MaxBody int64
}

// ErrNeedsToken is wrapped by the error for an address beyond loopback that has no token.
var ErrNeedsToken = errors.New("other machines can reach it, so it needs a token")

// Server is a socket that is being listened on.
type Server struct {
	options  Options
	listener net.Listener
	address  *net.TCPAddr
}

// Listen opens the socket.
func Listen(o Options) (*Server, error) {
	address, err := net.ResolveTCPAddr("tcp", o.Address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %s: %w", o.Address, err)
	} else if !address.IP.IsLoopback() && o.Token == "" {
		return nil, fmt.Errorf("%s: %w", o.Address, ErrNeedsToken)
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return nil, err
	}
	return &Server{o, listener, listener.Addr().(*net.TCPAddr)}, nil
}

// Close is for a server that will not be served.
func (s *Server) Close() error { return s.listener.Close() }

// Origin returns the address for a program on this machine, without a path.
func (s *Server) Origin() string {
	if s.address.IP == nil || s.address.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(s.address.Port)
	}
	return "http://" + s.address.String()
}

// URL returns the address for a browser on this machine.
func (s *Server) URL() string {
	if s.options.Token == "" {
		return s.Origin() + "/"
	}
	return s.Origin() + "/?token=" + url.QueryEscape(s.options.Token)
}

// Serve answers requests until ctx ends, and then gives those under way some seconds to finish.
func (s *Server) Serve(ctx context.Context, handler http.Handler) error {
	const grace = 5 * time.Second
	web := &http.Server{
		Handler: s.guard(handler), ErrorLog: log.New(io.Discard, "", 0), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(s.listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	patience, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	if web.Shutdown(patience) != nil {
		return web.Close()
	}
	return nil
}

func (s *Server) guard(next http.Handler) http.Handler {
	next = http.MaxBytesHandler(next, s.options.MaxBody)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "same-origin")
		switch {
		case s.address.IP.IsLoopback() && !isLoopback(r.Host):
			Fail(w, Errorf(http.StatusForbidden, "this server answers only to localhost"))
		case isForeign(r):
			Fail(w, Errorf(http.StatusForbidden, "this server answers no other site's pages"))
		case !s.admits(w, r):
			Fail(w, Errorf(http.StatusUnauthorized, "the token is missing or wrong"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isLoopback takes any port, since a tunnel may change it.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// isForeign reports whether another site's page sent a request. Following a link to the first page is allowed.
func isForeign(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		u, err := url.Parse(origin)
		return err != nil || u.Host != r.Host
	}
	site := r.Header.Get("Sec-Fetch-Site")
	return site != "" && site != "same-origin" && site != "none" && (r.Method != http.MethodGet || r.URL.Path != "/")
}

// admits checks the token, and has a browser remember one that came in the address.
func (s *Server) admits(w http.ResponseWriter, r *http.Request) bool {
	right := func(token string) bool {
		return subtle.ConstantTimeCompare([]byte(token), []byte(s.options.Token)) == 1
	}
	name := "hdet-" + strconv.Itoa(s.address.Port)
	_, password, _ := r.BasicAuth()
	if s.options.Token == "" || right(password) || right(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		return true
	} else if right(r.URL.Query().Get("token")) {
		http.SetCookie(w, &http.Cookie{Name: name, Value: s.options.Token, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
		return true
	}
	cookie, err := r.Cookie(name)
	return err == nil && right(cookie.Value)
}
