# Two configs include this file, each with its own deck: config.yaml in English, and french.yaml.
datasets:
  households:
    statsmodels: engel
    export: [csv]               # for the rule of lecture 6
    columns:
      income: {label: Income, unit: francs}
      foodexp: {label: Food spending, unit: francs}

models:
  engel:
    dataset: households
    formula: foodexp ~ income
    se: HC3
    predict:
      typical: {income: 1000}

numbers:
  per_hundred: {value: 100 * models.engel.terms.income.estimate, format: .0f}
  explained: {value: 100 * models.engel.r2, format: .0f}

figures:
  engel_line: {kind: scatter, model: engel, bands: none, labels: none}

claims:
  - {holds: models.engel.terms.income.low > 0, where: "lecture 3, Richer households spend more on food"}
  - {holds: models.engel.tests.breusch_pagan.p < 0.01, where: "lecture 3, How sure is the slope?"}
