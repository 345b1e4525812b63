# Both files are simulated: see README.md.
datasets:
  schools:
    path: raw/schools.csv
    id: code
    columns:
      pupils: {label: Pupils}
      low_income: {label: Low-income pupils, unit: "%"}
      tutoring: {label: Tutoring}
    expect:
      - {type: expect_column_values_to_be_unique, column: code}
      - {type: expect_column_values_to_be_between, column: low_income, min_value: 0, max_value: 100}
  scores:
    path: raw/scores.csv
    steps:
      - rename: {school: School}
      - longer: {keep: [school], names: year, values: score}
      - join: {dataset: schools, by: {school: code}}
    id: [school, year]
    panel: {unit: school, time: year}
    columns:
      school: {label: School}
      score: {label: Reading score}
      year: {label: Year}
    expect:
      - {type: expect_column_values_to_be_between, column: score, min_value: 0, max_value: 100}
      - {type: expect_column_values_to_not_be_null, column: tutoring}

summaries:
  prepared: {dataset: scores, columns: [score, pupils, low_income], stats: [n, missing, mean, min, max], digits: 1}

figures:
  first_look: {kind: scatter, dataset: scores, x: low_income, y: score, filter: year == 2016}

documents: [slides/01-preparing.qmd]

claims:
  - {holds: summaries.prepared.correlations.score.low_income < -0.3, where: "lecture 1, Look before you model"}
