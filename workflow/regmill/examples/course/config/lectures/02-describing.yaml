datasets:
  places:                       # the states and the District of Columbia
    statsmodels: statecrime
    id: state
    columns:
      murder: {label: Murder rate, unit: "per 100,000"}
      poverty: {label: Poverty, unit: "%"}
      single: {label: Single-parent families, unit: "%"}
      hs_grad: {label: High-school graduates, unit: "%"}
      urban: {label: Urban population, unit: "%"}
      white: {label: White population, unit: "%"}
  states:
    from: places
    filter: state != 'District of Columbia'

summaries:
  crime: {dataset: places, columns: [murder, poverty, single, hs_grad], stats: [mean, sd, min, median, max], digits: 1}
  together: {dataset: states, columns: [murder, poverty, single, hs_grad]}

figures:
  murder_rates: {kind: histogram, dataset: places, x: murder, bins: 16, y_label: Places}
  murder_poverty: {kind: scatter, dataset: places, x: poverty, y: murder, labels: [District of Columbia]}

documents: [slides/02-describing.qmd]

claims:
  - {holds: summaries.together.correlations.murder.poverty > 0.3, where: "lecture 2, Correlation"}
  - {holds: datasets.states.columns.murder.max < datasets.places.columns.murder.max, where: "lecture 2, Two variables at once"}
