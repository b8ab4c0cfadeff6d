#pragma once

#include "core/distributions/bernoulli.h"
#include "core/distributions/beta.h"
#include "core/distributions/binomial.h"
#include "core/distributions/brownian.h"
#include "core/distributions/cauchy.h"
#include "core/distributions/chi_square.h"
#include "core/distributions/dirichlet.h"
#include "core/distributions/exponential.h"
#include "core/distributions/f.h"
#include "core/distributions/gamma.h"
#include "core/distributions/geometric.h"
#include "core/distributions/gumbel.h"
#include "core/distributions/hypergeometric.h"
#include "core/distributions/integers.h"
#include "core/distributions/laplace.h"
#include "core/distributions/logistic.h"
#include "core/distributions/lognormal.h"
#include "core/distributions/logseries.h"
#include "core/distributions/multinomial.h"
#include "core/distributions/multinomial_counts.h"
#include "core/distributions/multivariate_hypergeometric.h"
#include "core/distributions/multivariate_normal.h"
#include "core/distributions/negative_binomial.h"
#include "core/distributions/noncentral_chi_square.h"
#include "core/distributions/noncentral_f.h"
#include "core/distributions/normal.h"
#include "core/distributions/pareto.h"
#include "core/distributions/permutation.h"
#include "core/distributions/poisson.h"
#include "core/distributions/power.h"
#include "core/distributions/rayleigh.h"
#include "core/distributions/student_t.h"
#include "core/distributions/triangular.h"
#include "core/distributions/truncated_normal.h"
#include "core/distributions/uniform.h"
#include "core/distributions/von_mises.h"
#include "core/distributions/wald.h"
#include "core/distributions/weibull.h"
#include "core/distributions/zipf.h"

namespace variate::VARIATE_TARGET {

// Every distribution, in the order of the catalogue.
using DistributionList =
    TypeList<Uniform, Integers, Normal, TruncatedNormal, Gamma, Multinomial, Permutation, Bernoulli, Geometric,
             Binomial, NegativeBinomial, Poisson, Exponential, Beta, Dirichlet, Lognormal, Gumbel, Laplace, Logistic,
             Cauchy, ChiSquare, StudentT, Weibull, Pareto, MultivariateNormal, Triangular, Rayleigh, Wald, VonMises,
             Power, F, NoncentralF, NoncentralChiSquare, Zipf, Logseries, Hypergeometric, MultinomialCounts,
             MultivariateHypergeometric, Brownian>;

}  // namespace variate::VARIATE_TARGET
