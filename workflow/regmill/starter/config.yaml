# yaml-language-server: $schema=config.schema.json
datasets:
  states:
    statsmodels: statecrime  # for a file of your own, write path: data/FILE
    id: state
    columns:
      murder: {label: Murder rate, unit: "per 100,000"}
      poverty: {label: Poverty, unit: "%"}
      hs_grad: {label: High-school graduates, unit: "%"}

models:
  simple:
    formula: murder ~ poverty
    figures: [scatter, diagnostics]
  schooling:
    formula: murder ~ poverty + hs_grad

comparisons:
  ladder:
    models: [simple, schooling]

numbers:
  slope: {key: models.simple.terms.poverty.estimate, format: .2f}

documents: [slides/lecture.md]
