# Simulated, so that the true return is known.
datasets:
  workers:
    simulate: {rows: 2000, seed: 2}
    derive:
      ability: normal(0, 1)
      near: bernoulli(0.5)
      autumn: bernoulli(0.5)
      schooling: 12 + 1.2 * near + 0.1 * autumn + ability + normal(0, 1.5)
      true_return: 0.08
      log_wage: 1.5 + true_return * schooling + 0.2 * ability + normal(0, 0.25)
    columns:
      schooling: {label: Schooling, unit: years}
      near: {label: College nearby}
      autumn: {label: Born in autumn}
      log_wage: {label: Log wage}

models:
  naive: {dataset: workers, formula: log_wage ~ schooling, label: OLS}
  first_stage: {dataset: workers, formula: schooling ~ near}
  reduced_form: {dataset: workers, formula: log_wage ~ near}
  strong: {dataset: workers, formula: log_wage ~ 1 | schooling ~ near, label: IV}
  weak: {dataset: workers, formula: log_wage ~ 1 | schooling ~ autumn, label: Weak IV}

tables:
  returns: {models: [naive, strong, weak], drop: [Intercept], digits: 3, stats: [first_stage.schooling.f]}

numbers:
  true_return: {key: datasets.workers.columns.true_return.mean, format: .2f}

documents: [slides/10-instruments.qmd]

claims:
  - {holds: models.naive.terms.schooling.low > true_return, where: "lecture 10, When least squares misleads"}
  - {holds: models.strong.terms.schooling.low < true_return and true_return < models.strong.terms.schooling.high, where: "lecture 10, The estimate is a ratio"}
  - {holds: models.strong.terms.schooling.high < models.naive.terms.schooling.estimate, where: "lecture 10, The estimate is a ratio"}
  - {holds: models.weak.first_stage.schooling.f < 10, where: "lecture 10, A weak instrument"}
