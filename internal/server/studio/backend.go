// Package studio is a machine-learning backend for Label Studio, on the queue and the model of a [service.Service].
//
// Label Studio calls /health and /setup before each /predict, and asks again for a task whose
// prediction has another model_version than /setup gives. It reports annotations to /webhook.
package studio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/internal/server/service"
)

// Options are the settings of a [Backend].
type Options struct {
	// Address is Label Studio's. Without one, every route says that it is needed.
	Address string
	// Token is a personal access token, or a legacy one. By default it is the legacy token that comes with a set-up.
	Token string
	// Folder gets a folder for each project.
	Folder string
	Seed   uint64
	Jobs   int
	// Note and Warn tell the user. Label Studio shows no error's text, so those are warned of too.
	Note, Warn func(string)
}

// Backend serves the projects of one Label Studio.
type Backend struct {
	Options
	service *service.Service
	client  *client
	lock    *lockfile.Lock

	// Learning outlasts the request that starts it.
	background context.Context
	stop       context.CancelFunc
	learners   sync.WaitGroup

	mu       sync.Mutex
	projects map[int]*project
}

// New locks the folder until [Backend.Close].
func New(ctx context.Context, s *service.Service, o Options) (_ *Backend, err error) {
	b := &Backend{Options: o, service: s, projects: map[int]*project{}}
	if o.Address == "" {
		return b, nil
	}
	if b.client, err = newClient(o.Address, o.Token); err != nil {
		return nil, err
	}
	if b.lock, err = lockfile.Folder(o.Folder); err != nil {
		return nil, err
	}
	b.background, b.stop = context.WithCancel(ctx)
	return b, nil
}

// Close ends the learning, which the next start takes up again.
func (b *Backend) Close() {
	if b.client != nil {
		b.stop()
		b.learners.Wait()
		b.lock.Release()
	}
}

// Routes adds the backend's to a table.
func (b *Backend) Routes(routes server.Routes) {
	routes["GET /health"] = route(b, func(context.Context, struct{}) (status, error) { return status{Status: "UP"}, nil })
	routes["POST /setup"], routes["POST /predict"], routes["POST /webhook"] = route(b, b.setup), route(b, b.predict), route(b, b.webhook)
}

func route[In, Out any](b *Backend, answer func(context.Context, In) (Out, error)) http.Handler {
	return server.JSON(func(r *http.Request) (out Out, err error) {
		var in In
		if b.client == nil {
			err = server.Errorf(http.StatusNotFound, "to be Label Studio's backend, start hdet serve with --label-studio URL")
		} else if r.Method == http.MethodPost {
			in, err = server.ForeignBody[In](r)
		}
		if err == nil {
			out, err = answer(r.Context(), in)
		}
		if err != nil && r.Context().Err() == nil {
			b.Warn(r.URL.Path + ": " + err.Error())
		}
		return out, err
	})
}

type status struct {
	Status  string `json:"status"`
	Version string `json:"model_version,omitempty"`
}

type setupRequest struct {
	Project string `json:"project"`
	Config  string `json:"schema"`
	Token   string `json:"access_token"`
}

func (b *Backend) setup(_ context.Context, in setupRequest) (status, error) {
	b.client.offer(in.Token)
	p, err := b.projectNamed(in.Project, in.Config)
	if err != nil {
		return status{}, err
	}
	return status{"UP", p.learn()}, nil
}

// projectNamed takes ID.TIME, where the time is that of the project's making.
func (b *Backend) projectNamed(name, config string) (*project, error) {
	number, made, _ := strings.Cut(name, ".")
	id, err := strconv.Atoi(number)
	if err != nil {
		return nil, server.Errorf(http.StatusBadRequest, "%q does not name a project", name)
	}
	return b.project(id, made, config)
}

// project opens one at its first use, and gives it its present config.
func (b *Backend) project(id int, made, configText string) (*project, error) {
	c, err := parseConfig(configText)
	if err != nil {
		return nil, server.Errorf(http.StatusUnprocessableEntity, "project %d: %w", id, err)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.projects[id] == nil {
		p, err := openProject(b, id)
		if err != nil {
			return nil, err
		}
		b.projects[id] = p
	}
	return b.projects[id], b.projects[id].configure(c, made)
}

// A task is a picture to label, as requests and exports hold it.
type task struct {
	ID          int                        `json:"id"`
	Data        map[string]json.RawMessage `json:"data"`
	Annotations []annotation               `json:"annotations"`
}

// picture returns the address of a task's.
func (t *task) picture(c *config) (address string, _ error) {
	value := t.Data[c.field]
	if value == nil {
		value = t.Data["$undefined$"] // a file that was uploaded before the project had its config
	}
	if json.Unmarshal(value, &address) != nil || address == "" {
		return "", server.Errorf(http.StatusUnprocessableEntity, "its data has no picture's address under %q", c.field)
	}
	return address, nil
}

type predictRequest struct {
	Project string `json:"project"`
	Config  string `json:"label_config"`
	Tasks   []task `json:"tasks"`
}

// predictions has a prediction for each task, or an empty list if the task failed.
type predictions struct {
	Results []json.RawMessage `json:"results"`
}

func (b *Backend) predict(ctx context.Context, in predictRequest) (out predictions, _ error) {
	p, err := b.projectNamed(in.Project, in.Config)
	if err != nil {
		return out, err
	}
	c, model, version := p.current(ctx)
	var failures []error
	for _, t := range in.Tasks {
		result, err := b.predictTask(ctx, &t, c, model, version)
		if err != nil {
			// Label Studio stores nothing for an empty list, and so asks again.
			result, failures = json.RawMessage("[]"), append(failures, fmt.Errorf("task %d: %w", t.ID, err))
		}
		out.Results = append(out.Results, result)
	}
	if len(failures) > 0 && len(failures) == len(in.Tasks) {
		return out, failures[0]
	} else if len(failures) > 0 {
		b.Warn(errors.Join(failures...).Error())
	}
	return out, nil
}
