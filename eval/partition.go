package eval

// AdjustedRand compares two ways to label the same items, by the pairs that they put
// together. It is 1 for the same partition, and 0 on average for unrelated ones.
func AdjustedRand[A, B comparable](a []A, b []B) float64 {
	type both struct {
		a A
		b B
	}
	inA, inB, inBoth := map[A]float64{}, map[B]float64{}, map[both]float64{}
	var pairsA, pairsB, shared, all float64
	for i := range a {
		key := both{a[i], b[i]}
		pairsA, pairsB, shared, all = pairsA+inA[key.a], pairsB+inB[key.b], shared+inBoth[key], all+float64(i)
		inA[key.a]++
		inB[key.b]++
		inBoth[key]++
	}
	if pairsA == shared && pairsB == shared {
		return 1
	}
	expected := pairsA * pairsB / all
	return (shared - expected) / ((pairsA+pairsB)/2 - expected)
}
