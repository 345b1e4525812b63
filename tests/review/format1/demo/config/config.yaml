# yaml-language-server: $schema=config.schema.json
# The demo: murder rates of the 50 US states and DC in 2009, public-domain data that statsmodels ships.
datasets:
  states:
    statsmodels: statecrime
    id: state
    columns:
      murder: {label: Murder rate, unit: "per 100,000"}
      poverty: {label: Poverty, unit: "%"}
      hs_grad: {label: High-school graduates, unit: "%"}
      single: {label: Single-parent homes, unit: "%"}
    expect:
      - {type: expect_column_values_to_be_unique, column: state}
      - {type: expect_column_values_to_be_between, column: poverty, min_value: 0, max_value: 100}
      - {type: expect_column_values_to_be_between, column: murder, min_value: 0, max_value: 50}

models:
  simple:
    formula: murder ~ poverty
    label: Poverty
    predict: {poor: {poverty: 20}}
    figures: [scatter, influence, diagnostics]
  schooling:
    formula: murder ~ poverty + hs_grad
    label: + schooling
    rows: {dc: state == 'District of Columbia'}
    figures: [diagnostics, cooks, added_variable]
  families:
    formula: murder ~ poverty + hs_grad + single
    label: + families
  states_only:
    formula: murder ~ poverty + hs_grad
    label: Without DC
    exclude: [{where: state == 'District of Columbia', reason: a city among states}]

comparisons:
  ladder:
    models: [simple, schooling, families]
    figures: [coefficients]
    table: {order: [poverty, hs_grad, single, Intercept], digits: 2}

tables:
  robustness: {models: [schooling, states_only], digits: 2}

selections:
  search:
    formula: murder ~ poverty + hs_grad + single + white + urban
    criterion: bic
    stability: 200

evaluations:
  unseen:
    models: [simple, schooling, families, search]
    split: loo

numbers:
  slope: {key: models.simple.terms.poverty.estimate, format: .2f}
  dc_cooks: {key: models.schooling.influence.cooks_max, format: .2f}
  fall: {value: 1 - models.states_only.rse / models.schooling.rse, format: .0%}

documents: [slides/lecture.md]

claims:
  - {holds: "models.schooling.influence.cooks_max_row == 'District of Columbia'", where: title of slide 3}
  - {key: models.simple.n, printed: "51", where: title of slide 1}
