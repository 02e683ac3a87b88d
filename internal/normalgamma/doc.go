// Package normalgamma learns from known classes which features vary within a class,
// and so what a new class is like from one example (Salakhutdinov, Tenenbaum and
// Torralba, 2012).
//
// Vectors first pass through a [Projection]. Then, in each dimension, with class c in
// group k:
//
//	x     ~ N(mu_c, 1/tau_c)
//	mu_c  ~ N(mu_k, v/tau_c)          tau_c ~ Gamma(shape alpha, rate alpha s_k)
//	mu_k  ~ N(0, t)                   s_k   ~ Gamma(shape a, rate a)
//	groups ~ CRP(gamma)
//
// The dimension's spread of class means, b, is divided into v = b kappa/(b + kappa)
// and t = b - v, so groups account for the dimensions in which classes lie far apart.
// alpha, a, kappa and gamma are sampled.
//
// The paper has an alpha for each group and dimension. One for all lets mu_k and s_k be
// integrated out, which split-merge moves need. Scores are log-likelihoods over
// a temperature, since the dimensions are not truly independent.
package normalgamma
