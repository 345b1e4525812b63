datasets:
  firms:
    statsmodels: grunfeld
    id: [firm, year]
    panel: {unit: firm, time: year}
    columns:
      invest: {label: Investment}
      value: {label: Market value}
      capital: {label: Capital}
      firm: {label: Firm}
      year: {label: Year}

models:
  pooled: {dataset: firms, formula: log(invest) ~ log(value) + log(capital), se: {cluster: firm}, label: Pooled}
  within: {dataset: firms, formula: log(invest) ~ log(value) + log(capital) | firm, se: {cluster: firm}, label: Within}
  two_way: {dataset: firms, formula: log(invest) ~ log(value) + log(capital) | firm + year, se: {cluster: firm}, label: Two-way}

tables:
  panel: {models: [pooled, within, two_way], drop: [Intercept]}

figures:
  paths: {kind: line, dataset: firms, y: invest, by: firm, log: y}

documents: [slides/08-panels.tex]

claims:
  - {holds: models.two_way.terms.log_value.estimate < models.pooled.terms.log_value.estimate, where: "lecture 8, Fixed effects shrink the elasticities"}
  - {holds: models.two_way.terms.log_capital.estimate < models.pooled.terms.log_capital.estimate, where: "lecture 8, Fixed effects shrink the elasticities"}
