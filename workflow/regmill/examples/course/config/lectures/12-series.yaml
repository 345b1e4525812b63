datasets:
  economy:
    statsmodels: macrodata
    id: [year, quarter]
    time: date
    derive:
      date: year + (quarter - 1) / 4
      growth: 100 * diff(log(realgdp))
      change: diff(unemp)
    columns:
      date: {label: Year}
      growth: {label: GDP growth, unit: "%"}
      change: {label: Change in unemployment, unit: points}
      unemp: {label: Unemployment, unit: "%"}
  walks:                        # simulated, and unrelated
    simulate: {rows: 200, seed: 1}
    time: t
    derive:
      t: row_number()
      x: cumsum(normal(0, 1))
      y: cumsum(normal(0, 1))

models:
  spurious: {dataset: walks, formula: y ~ x, label: Levels}
  differenced: {dataset: walks, formula: diff(y) ~ diff(x), label: Differences}
  okun_classical: {dataset: economy, formula: change ~ growth, label: Classical, figures: [acf]}
  okun: {dataset: economy, formula: change ~ growth, se: {hac: 4}, label: Newey-West}
  dynamic:
    dataset: economy
    formula: change ~ growth + lag(growth) + lag(growth, 2)
    se: {hac: 4}
    label: With lags
    hypotheses: {total: growth + lag_growth + lag_growth_2}

tables:
  okun_table: {models: [okun_classical, okun, dynamic], drop: [Intercept], stats: [r2]}
  walks_table: {models: [spurious, differenced], drop: [Intercept], stats: [r2]}

figures:
  unemployment: {kind: line, dataset: economy, y: unemp}
  okun_line: {kind: scatter, model: okun, bands: confidence, labels: none}

numbers:
  steady_growth: {value: -models.okun.terms.Intercept.estimate / models.okun.terms.growth.estimate, format: .1f}

documents: [slides/12-series.tex]

claims:
  - {holds: models.spurious.f_p < 0.01 and models.differenced.f_p > 0.1 and models.spurious.unit_root.y.p > 0.1, where: "lecture 12, Two unrelated random walks"}
  - {holds: models.okun_classical.tests.ljung_box.p < 0.01, where: "lecture 12, The residuals are still related"}
  - {holds: models.dynamic.terms.lag_growth.high < 0, where: "lecture 12, Mend the errors"}
