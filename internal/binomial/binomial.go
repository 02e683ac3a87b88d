// Package binomial bounds a rate of success.
package binomial

import "math"

// Wilson returns the 95% score interval of a rate that was seen in so many trials.
func Wilson(rate, trials float64) (low, high float64) {
	const z = 1.96
	centre, margin := (rate*trials+z*z/2)/(trials+z*z), z*math.Sqrt(trials*rate*(1-rate)+z*z/4)/(trials+z*z)
	return max(centre-margin, 0), min(centre+margin, 1)
}
