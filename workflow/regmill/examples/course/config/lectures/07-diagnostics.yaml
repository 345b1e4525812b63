models:
  with_dc:
    dataset: places
    formula: murder ~ poverty
    label: With the District
    figures: [diagnostics]
  without_dc:
    dataset: places
    formula: murder ~ poverty
    exclude: [{where: state == 'District of Columbia', reason: a city among states}]
    label: Without it
  everything: {dataset: states, formula: murder ~ poverty + single + hs_grad + urban + white, se: HC3, label: Everything}

selections:
  search:
    dataset: states
    label: Searched
    formula: murder ~ poverty + single + hs_grad + urban + white
    criterion: bic
    stability: 200

figures:
  pull: {kind: scatter, models: [with_dc, without_dc]}

comparisons:
  candidates: {models: [short, long, everything]}

evaluations:
  unseen: {models: [short, long, everything, search], split: {kfold: 10}}

documents: [slides/07-diagnostics.qmd]

claims:
  - {holds: models.with_dc.influence.cooks_max_row == 'District of Columbia', where: "lecture 7, Put the District of Columbia back"}
  - {holds: models.without_dc.terms.poverty.estimate < models.with_dc.terms.poverty.estimate, where: "lecture 7, One row can move the line"}
  - {holds: comparisons.candidates.best_bic == 'long', where: "lecture 7, More is not always better"}
  - {holds: selections.search.stability.same_model < 0.6, where: "lecture 7, A search is less sure than it looks"}
  - {holds: evaluations.unseen.models.search.rmse > evaluations.unseen.models.long.rmse, where: "lecture 7, Judge on unseen rows"}
