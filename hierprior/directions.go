package hierprior

import "math"

// Directions models the classes' mean feature vectors, whitened and scaled to
// unit length, as Gaussian: the vector of class c in group k is
//
//	u_c = a_c g_k + sqrt(1 - a_c^2) e_c,   a_c^2 = Shared * Reliability[c],
//
// where g_k and e_c are independent and isotropic. The marginal likelihood then
// depends on the vectors only through their cosines.
type Directions struct {
	// Cosines[i][j] is the cosine between the vectors of classes i and j.
	Cosines [][]float64
	// Reliability is, for each class, the share of its vector's squared length
	// that is not sampling noise. It rises from 0 to 1 with the examples.
	Reliability []float64
	// Shared is the cosine expected between two well-known siblings, below 1.
	Shared float64
	// Dimensions is how many independent coordinates the vectors are worth.
	// Real features are worth far fewer than they have.
	Dimensions float64
}

// Evidence is an [Evidence], measured against the classes all standing alone.
func (d Directions) Evidence(classes []int) float64 {
	pull := make([]float64, len(classes)) // a / (1 - a^2)
	var logDet, precision, explained float64
	for i, c := range classes {
		a2 := d.Shared * d.Reliability[c]
		pull[i] = math.Sqrt(a2) / (1 - a2)
		logDet += math.Log1p(-a2)
		precision += a2 / (1 - a2)
		explained += pull[i] * pull[i]
		row := d.Cosines[c]
		for j, other := range classes[:i] {
			explained += 2 * pull[i] * pull[j] * row[other]
		}
	}
	return d.Dimensions / 2 * (explained/(1+precision) - precision - logDet - math.Log1p(precision))
}
