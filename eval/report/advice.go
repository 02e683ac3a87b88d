package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/internal/webpage"
)

// advice returns what the last run's figures suggest doing, a sentence or two each.
func (e *Evaluation) advice() webpage.List {
	m := e.subject()
	if m.Analysis.Best.F1 == 0 {
		return webpage.List{"No box is found at any score. Check that the detections belong to these images, and that their boxes are [x, y, width, height] in pixels."}
	}
	list := slices.DeleteFunc(webpage.List{e.verdict(), commonestError(m.Analysis), missingLabels(m.Analysis), worstPair(m.Analysis), e.weakClasses(), betterThreshold(m.Analysis), thinClasses(m.Result)},
		func(sentence string) bool { return sentence == "" })
	if len(list) == 0 {
		return webpage.List{"There is no mistake to learn from here. Test on more images, or harder ones."}
	}
	return list
}

func (e *Evaluation) verdict() string {
	m := e.subject()
	if m.Gain == nil {
		return ""
	}
	verdict := "These images cannot tell “%s” from “%s”: the interval of the gain, %s, holds 0."
	if m.Gain.Low > 0 {
		verdict = "Prefer “%s” to “%s”: it gains %s in mean AP."
	} else if m.Gain.High < 0 {
		verdict = "Do not prefer “%s” to “%s”: its mean AP changes by %s."
	}
	return fmt.Sprintf(verdict, m.Name, e.runs[0].Name, m.Gain)
}

func commonestError(a *eval.Analysis) string {
	kind := slices.MaxFunc(eval.ErrorKinds(), func(x, y eval.ErrorKind) int { return a.Errors[x] - a.Errors[y] })
	if a.Errors[kind] == 0 {
		return ""
	}
	remedy := map[eval.ErrorKind]string{
		eval.WrongPlace:   "Check that the boxes are drawn tightly, and in the same way, in the training and the test images.",
		eval.WrongSibling: "Label more examples of the classes that look alike, or merge them with --rename.",
		eval.WrongClass:   "Look under “Mistakes” for wrong labels, then label more examples of the classes involved.",
		eval.Duplicate:    "Look for objects that overlap but share one label; otherwise suppress overlapping detections more strongly.",
		eval.Background:   "Train with more images that show such backgrounds, with every object in them labelled.",
		eval.Miss:         "Look at the misses under “Mistakes”, and label more objects like those.",
	}[kind]
	if kind == eval.Miss {
		unseen := 0
		for _, m := range a.Mistakes {
			if m.Kind == eval.Miss && m.Detection == nil {
				unseen++
			}
		}
		remedy = fmt.Sprintf("Not found at any score: %d. Scored too low, or taken for another class: %d. %s", unseen, a.Errors[kind]-unseen, remedy)
	}
	return fmt.Sprintf("The commonest error is “%s”: %d of all %d errors. %s", spelled(kind), a.Errors[kind], len(a.Mistakes), remedy)
}

func missingLabels(a *eval.Analysis) string {
	if a.Errors[eval.Background] == 0 {
		return ""
	}
	return fmt.Sprintf("Check the %s on no label, under “Mistakes”. Confident ones are often real objects that nobody labelled, which lowers the AP unfairly.",
		textfile.Count(a.Errors[eval.Background], "false alarm"))
}

func worstPair(a *eval.Analysis) string {
	for _, c := range a.Confusion {
		if isMixUp(c) && c.Count > 1 {
			return fmt.Sprintf("“%s” is taken for “%s” %d times, the commonest mix-up. Label more of both, or merge them if the difference does not matter.", c.Labelled, c.Detected, c.Count)
		}
	}
	return ""
}

// weakClasses names the classes whose AP is lowest, those with most test boxes first among equals.
func (e *Evaluation) weakClasses() string {
	m := e.subject()
	classes := slices.DeleteFunc(slices.Clone(m.Classes), func(c eval.ClassResult) bool { return c.AP >= min(m.MAP, 0.9) })
	slices.SortStableFunc(classes, func(a, b eval.ClassResult) int { return cmp.Or(cmp.Compare(a.AP, b.AP), b.Boxes-a.Boxes) })
	var names []string
	for _, c := range classes[:min(len(classes), 3)] {
		detail := "AP " + webpage.Decimal(c.AP)
		if e.trained != nil {
			detail += ", " + textfile.Count(e.trained[len(e.runs)-1][c.Name], "training box")
		}
		names = append(names, fmt.Sprintf("“%s” (%s)", c.Name, detail))
	}
	if len(names) == 0 {
		return ""
	}
	return "Start new labelling with the weakest classes: " + strings.Join(names, ", ") + "."
}

func betterThreshold(a *eval.Analysis) string {
	if a.Best.F1 < a.Used.F1+0.02 {
		return ""
	}
	return fmt.Sprintf("A threshold of %.3g in place of %.3g would raise F1 from %.2f to %.2f on these images; confirm it on others.", a.Best.Threshold, a.Used.Threshold, a.Used.F1, a.Best.F1)
}

func thinClasses(r *eval.Result) string {
	const few = 5
	thin := slices.DeleteFunc(slices.Clone(r.Classes), func(c eval.ClassResult) bool { return c.Boxes >= few })
	if len(thin) == 0 {
		return ""
	}
	return fmt.Sprintf("Add test images for the %s with fewer than %d test boxes, where AP is mostly luck.", textfile.Count(len(thin), "class"), few)
}
