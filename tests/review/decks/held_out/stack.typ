#set page(paper: "presentation-16-9", margin: 1.5cm)
#set text(size: 22pt)

= Session 7: choosing a model

Brownlee's plant ran for [[models.air.n|d]] days. Stack loss has mean [[datasets.plant.columns.STACKLOSS.mean|.2f]] and standard deviation [[datasets.plant.columns.STACKLOSS.sd|.2f]].

= Three candidates

#table(
  columns: 5,
  [Predictors], [$R^2$], [Adj. $R^2$], [AIC], [BIC],
  [Air flow], [[[models.air.r2|.3f]]], [[[models.air.r2_adj|.3f]]], [[[models.air.aic|.1f]]], [[[models.air.bic|.1f]]],
  [and temperature], [[[models.two.r2|.3f]]], [[[models.two.r2_adj|.3f]]], [[[!models.two.aic|.1f]]], [[[models.two.bic|.1f]]],
  [and acid], [[[models.three.r2|.3f]]], [[[models.three.r2_adj|.3f]]], [[[models.three.aic|.1f]]], [[[models.three.bic|.1f]]],
)

Differences under 2 mean little.

= The full model

#table(
  columns: (2fr, 1fr, 1fr, 1fr, 1fr),
  [], [$b$], [SE], [$t$], [$p$],
  [Air flow], [[[models.three.terms.AIRFLOW.estimate|.4f]]], [[[models.three.terms.AIRFLOW.se|.4f]]], [[[models.three.terms.AIRFLOW.statistic|.2f]]], [0.000],
  [Water temperature], [[[models.three.terms.WATERTEMP.estimate|.4f]]], [[[models.three.terms.WATERTEMP.se|.4f]]], [[[models.three.terms.WATERTEMP.statistic|.2f]]], [[[models.three.terms.WATERTEMP.p|.3f]]],
  [Acid], [[[models.three.terms.ACIDCONC.estimate|.4f]]], [[[!models.three.terms.ACIDCONC.se|.4f]]], [[[models.three.terms.ACIDCONC.statistic|.2f]]], [[[models.three.terms.ACIDCONC.p|.3f]]],
)

- Air flow and temperature correlate at [[models.three.correlations.AIRFLOW.WATERTEMP|.3f]], hence a VIF of [[models.three.vif.AIRFLOW|.2f]].
- The sum of squared residuals is [[models.three.sums_of_squares.residual.ss|.2f]], out of a total of [[models.three.sums_of_squares.total.ss|,.1f]].

= Leave one out

Cross-validated RMSE: [[evaluations.unseen.models.air.rmse|.2f]], [[evaluations.unseen.models.two.rmse|.2f]] and [[evaluations.unseen.models.three.rmse|.2f]]. Guessing the mean gives [[evaluations.unseen.baseline.rmse|.2f]].

With 3 predictors there are 8 subsets; with 20 there are 1,048,576.
