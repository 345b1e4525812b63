models:
  straight: {dataset: households, formula: foodexp ~ income, label: Line, se: HC3}
  parabola:
    dataset: households
    formula: foodexp ~ income + I(income**2)
    label: Parabola
    se: HC3
    hypotheses: {peak: -income / (2 * income_2)}
  elastic:
    dataset: households
    formula: log(foodexp) ~ log(income)
    se: HC3
    hypotheses: {proportional: log_income == 1}

figures:
  bend: {kind: scatter, models: [straight, parabola]}
  logs: {kind: scatter, model: elastic, labels: none, log: x, bands: none}

imports:
  median: made/median.json      # made by the rule in the Snakefile

documents: [slides/06-nonlinear.qmd]

claims:
  - {holds: models.parabola.hypotheses.peak.estimate > datasets.households.columns.income.max, where: "lecture 6, Do not trust a parabola's ends"}
  - {holds: models.elastic.terms.log_income.high < 1, where: "lecture 6, Engel's law"}
  - {holds: abs(imports.median.elasticity - models.elastic.terms.log_income.estimate) < 0.05, where: "lecture 6, Do a few households drive it?"}
