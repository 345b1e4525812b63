datasets:
  voters:
    statsmodels: anes96
    columns:
      vote: {label: Vote for Dole}
      selfLR: {label: Left to right}
      age: {label: Age}
  patients:
    statsmodels: randhie
    derive:
      free: lncoins == 0 and idp == 0
    columns:
      mdvis: {label: Doctor visits}
      free: {label: Free care}
      disea: {label: Chronic diseases}

models:
  dole:
    dataset: voters
    formula: vote ~ selfLR + age
    family: logit
    figures: [scatter]
  visits: {dataset: patients, formula: mdvis ~ free + disea, family: poisson, label: Poisson}
  visits_nb: {dataset: patients, formula: mdvis ~ free + disea, family: negbin, label: Negative binomial}

comparisons:
  counts: {models: [visits, visits_nb], table: {digits: 3, stats: [n, aic]}}

numbers:
  points_per_step: {value: 100 * models.dole.marginal_effects.selfLR.estimate, format: .1f}
  more_visits: {value: models.visits.terms.free.rate_ratio - 1, format: .0%}

documents: [slides/09-binary-counts.qmd]

claims:
  - {holds: points_per_step > 0, where: "lecture 9, Marginal effects are probabilities"}
  - {holds: more_visits > 0 and models.visits.dispersion > 2, where: "lecture 9, Similar slopes, different errors"}
