package studio

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/hierdet/hdet/internal/server"
)

type annotation struct {
	ID          int             `json:"id"`
	Task        int             `json:"task"`
	Result      json.RawMessage `json:"result,omitempty"`
	Cancelled   bool            `json:"was_cancelled"`
	GroundTruth bool            `json:"ground_truth"`
}

// An event's fields depend on its action, and so does their shape.
type event struct {
	Action  string `json:"action"`
	Project struct {
		ID     int       `json:"id"`
		Made   time.Time `json:"created_at"`
		Config string    `json:"label_config"`
	} `json:"project"`
	Annotation  oneOrMany[annotation] `json:"annotation"`
	Task        oneOrMany[task]       `json:"task"`
	Annotations []annotation          `json:"annotations"`
	Tasks       []task                `json:"tasks"`
}

type oneOrMany[T any] []T

func (list *oneOrMany[T]) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		text = slices.Concat([]byte("["), text, []byte("]"))
	}
	return json.Unmarshal(text, (*[]T)(list))
}

func (b *Backend) webhook(ctx context.Context, e event) (status, error) {
	var change func(tasks map[int]task)
	switch e.Action {
	case "ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED":
		change = e.annotate
	case "ANNOTATIONS_DELETED", "TASKS_DELETED":
		change = e.remove
	case "START_TRAINING":
		all, err := b.export(ctx, e.Project.ID)
		if err != nil {
			return status{}, err
		}
		change = func(tasks map[int]task) {
			clear(tasks)
			for _, t := range all {
				tasks[t.ID] = t
			}
		}
	default:
		return status{Status: "ignored"}, nil
	}
	made := ""
	if !e.Project.Made.IsZero() {
		made = strconv.FormatInt(e.Project.Made.Unix(), 10)
	}
	p, err := b.project(e.Project.ID, made, e.Project.Config)
	if err == nil {
		err = p.change(change)
	}
	if err != nil {
		return status{}, err
	}
	return status{"learning", p.learn()}, nil
}

func (e *event) annotate(tasks map[int]task) {
	for _, t := range e.Task {
		t.Annotations = tasks[t.ID].Annotations
		for _, a := range e.Annotation {
			if a.Task == t.ID || len(e.Task) == 1 {
				t.Annotations = append(without(t.Annotations, []annotation{a}), a)
			}
		}
		tasks[t.ID] = t
	}
}

func (e *event) remove(tasks map[int]task) {
	for _, t := range e.Tasks {
		delete(tasks, t.ID)
	}
	for id, t := range tasks {
		t.Annotations = without(t.Annotations, e.Annotations)
		tasks[id] = t
	}
}

func without(list, gone []annotation) []annotation {
	return slices.DeleteFunc(slices.Clone(list), func(a annotation) bool {
		return slices.ContainsFunc(gone, func(g annotation) bool { return g.ID == a.ID })
	})
}

// export returns a project's annotated tasks.
func (b *Backend) export(ctx context.Context, id int) (tasks []task, _ error) {
	text, err := b.client.get(ctx, fmt.Sprintf("api/projects/%d/export?exportType=JSON&download_resources=false", id))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, &tasks); err != nil {
		return nil, server.Errorf(http.StatusBadGateway, "the export of project %d: %w", id, err)
	}
	return tasks, nil
}
