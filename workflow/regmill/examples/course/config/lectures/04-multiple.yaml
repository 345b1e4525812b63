models:
  short: {dataset: states, formula: murder ~ poverty, se: HC3, label: Short}
  long: {dataset: states, formula: murder ~ poverty + single, se: HC3, label: Long}
  auxiliary: {dataset: states, formula: single ~ poverty}

comparisons:
  controls: {models: [short, long], table: {stats: [n, r2]}}

numbers:
  bias: {value: models.long.terms.single.estimate * models.auxiliary.terms.poverty.estimate, format: .3f}

figures:
  partialled: {kind: added_variable, model: long, columns: [poverty]}

documents: [slides/04-multiple.pptx]

claims:
  - {holds: bias > 0 and models.long.terms.poverty.estimate > 0, where: "lecture 4, Add a second predictor"}
