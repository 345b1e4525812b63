datasets:
  programme:
    from: scores
    derive:
      after: year >= 2020
      tutored: after and tutoring == 'yes'
    columns:
      tutored: {label: Tutored}
      after: {label: From 2020}

models:
  two_by_two: {dataset: programme, formula: score ~ tutoring * after, se: {cluster: school}, label: Two by two}
  effects: {dataset: programme, formula: score ~ tutored | school + year, se: {cluster: school}, label: Fixed effects}
  by_year:
    dataset: programme
    formula: score ~ C(year, '2019') * tutoring
    se: {cluster: school}
    hypotheses:
      before: [year_2016_by_tutoring_yes == 0, year_2017_by_tutoring_yes == 0, year_2018_by_tutoring_yes == 0]

tables:
  did: {models: [two_by_two, effects], digits: 2, drop: [Intercept], stats: [n]}

figures:
  trends: {kind: line, dataset: programme, y: score, by: tutoring, y_label: Mean reading score}
  event: {kind: event_study, model: by_year, event: 2019.5, y_label: "Gap between the groups, less that of 2019"}

numbers:
  effect: {key: models.two_by_two.terms.tutoring_yes_by_after.estimate, format: .2f}
  tutored_change: {value: models.two_by_two.terms.after.estimate + effect, format: .2f}

documents: [slides/11-differences.qmd]

claims:
  - {holds: models.two_by_two.terms.tutoring_yes.high < 0 and effect > 0, where: "lecture 11, Some schools began tutoring"}
  - {holds: models.by_year.hypotheses.before.p > 0.1, where: "lecture 11, Were the trends parallel before?"}
