package studio

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/internal/server/service"
)

// ErrAddress is wrapped by the error for an address of Label Studio that is none.
var ErrAddress = errors.New("give Label Studio's address as in http://localhost:8080")

// A client asks one Label Studio, and no other place. Tasks are anybody's text, so an address in
// one must not make this machine call what only it can reach, nor hand on the token.
type client struct {
	base *url.URL // its path ends with a slash
	http *http.Client

	mu    sync.Mutex
	token string
	given bool // by the user, so that the one in a set-up does not replace it
	// access is what a personal access token was last exchanged for.
	access  string
	expires time.Time
}

func newClient(address, token string) (*client, error) {
	base, err := url.Parse(strings.TrimRight(address, "/") + "/")
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "" || base.User != nil || base.RawQuery != "" {
		return nil, fmt.Errorf("%q: %w", address, ErrAddress)
	}
	c := &client{base: base, token: token, given: token != ""}
	c.http = &http.Client{Timeout: time.Minute, CheckRedirect: func(r *http.Request, via []*http.Request) error {
		if len(via) > 5 {
			return errors.New("too many redirections")
		}
		return c.check(r.URL)
	}}
	return c, nil
}

func (c *client) check(u *url.URL) error {
	if u.Scheme != c.base.Scheme || !strings.EqualFold(u.Host, c.base.Host) || u.User != nil || !strings.HasPrefix(path.Clean("/"+u.Path)+"/", c.base.Path) {
		return server.Errorf(http.StatusUnprocessableEntity, "%.100s lies outside %s, the only place that hdet fetches from", u.Redacted(), c.base)
	}
	return nil
}

// resolve returns where a task's address points. Label Studio writes its own without the path that it is served under.
func (c *client) resolve(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, server.Errorf(http.StatusUnprocessableEntity, "%.100q is not an address", address)
	}
	if u.Host == "" && !strings.HasPrefix(u.Path, c.base.Path) {
		u.Path, u.RawPath = strings.TrimPrefix(u.Path, "/"), ""
	}
	u = c.base.ResolveReference(u)
	return u, c.check(u)
}

// offer gives the legacy token that comes with a set-up.
func (c *client) offer(token string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.given && token != "" {
		c.token = token
	}
}

// authorization returns that header. A personal access token is a JWT, which is exchanged for one that lasts five minutes.
func (c *client) authorization(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if strings.Count(c.token, ".") != 2 {
		return "Token " + c.token, nil
	}
	if time.Now().After(c.expires) {
		var tokens struct {
			Refresh string `json:"refresh"`
			Access  string `json:"access,omitempty"`
		}
		tokens.Refresh = c.token
		body, err := json.Marshal(tokens)
		if err == nil {
			body, err = c.send(ctx, http.MethodPost, c.base.JoinPath("api/token/refresh/"), http.Header{"Content-Type": {"application/json"}}, body)
		}
		if err != nil {
			return "", err
		} else if json.Unmarshal(body, &tokens) != nil {
			return "", server.Errorf(http.StatusBadGateway, "%s does not answer as Label Studio does", c.base)
		}
		c.access, c.expires = tokens.Access, time.Now().Add(time.Minute)
	}
	return "Bearer " + c.access, nil
}

func (c *client) get(ctx context.Context, address string) ([]byte, error) {
	u, err := c.resolve(address)
	if err != nil {
		return nil, err
	}
	authorization, err := c.authorization(ctx)
	if err != nil {
		return nil, err
	}
	return c.send(ctx, http.MethodGet, u, http.Header{"Authorization": {authorization}}, nil)
}

func (c *client) send(ctx context.Context, method string, u *url.URL, header http.Header, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := c.http.Do(request)
	if err != nil {
		return nil, server.Errorf(http.StatusBadGateway, "%w", err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		return nil, server.Errorf(http.StatusBadGateway, "%s refuses hdet's token; make a personal access token under Account & Settings, and give it with --label-studio-token", c.base)
	} else if response.StatusCode != http.StatusOK {
		return nil, server.Errorf(http.StatusBadGateway, "%s: %s", u, response.Status)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, service.MaxBody))
	if err != nil {
		return nil, server.Errorf(http.StatusBadGateway, "%s: %w", u, err)
	}
	return content, nil
}
