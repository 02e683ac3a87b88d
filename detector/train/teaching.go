package train

import (
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/teach"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/inside/teaching"
)

func init() {
	teaching.OnNetwork = func(base *detector.Model, cache *cellcache.Cache, jobs int) (teaching.Learner, error) {
		content := base.Content(inside.Pass{})
		return teach.New(content, content.Prior == string(Tree), cache, jobs)
	}
}
