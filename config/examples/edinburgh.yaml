# yaml-language-server: $schema=../config.schema.json
# Session 9 of Chen's Statistics for Analytics (Edinburgh), on I-Cheng Yeh's 30,000 credit card clients.
# data/README.md says where to get the data.
#   regmill build --config config/examples/edinburgh.yaml
results: results/edinburgh

datasets:
  credit:
    path: data/credit.csv
    id: ID
    derive:
      bill: BILL_AMT1 / 1000
      limit: LIMIT_BAL / 10000
      one_late: PAY_0 == 1
      two_late: PAY_0 >= 2
    columns:
      bill: {label: the bill, unit: thousand NT$}
      limit: {label: credit limit, unit: ten thousand NT$}
      AGE: {label: age, unit: year}

models:
  simple:
    formula: bill ~ limit
    figures: [scatter, diagnostics]
  adjusted:
    formula: bill ~ limit + AGE + one_late + two_late
    figures: [diagnostics, residuals]

comparisons:
  in_sample: {models: [simple, adjusted]}

claims:
  - {key: models.simple.terms.limit.estimate, printed: "1.620"}
  - {key: models.adjusted.terms.two_late.estimate, printed: "21.315"}

evaluations:
  held_out:
    models: [simple, adjusted]
    split: {test: 0.2}
