package dataset

const nothingExcluded = "nothing excluded"

// excludes reports whether [Options.Exclude] matches the part of a file's path that lies below the set's folder, or beside it.
func (s *survey) excludes(file string) bool {
	return s.excluded != nil && s.excluded.Covers(pathFrom(absolute(s.root), absolute(file)))
}

// exclude leaves out the items whose picture a pattern matches.
func (b *builder) exclude() {
	s := b.survey
	if s.excluded == nil {
		return
	}
	b.keepItems(func(it *Item, _ *record) bool { return !s.excluded.Covers(it.Name) && !s.excludes(it.Path) })
	for _, pattern := range s.excluded.Unused() {
		if b.choice.split == "" {
			b.set.Problems = append(b.set.Problems, problem(b.set.Path, 0, nothingExcluded, "no file matches %q", pattern))
		}
	}
}
