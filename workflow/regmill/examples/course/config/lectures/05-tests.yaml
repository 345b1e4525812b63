models:
  wide:
    dataset: states
    formula: murder ~ poverty + single + hs_grad + urban
    se: HC3
    hypotheses:
      neither: [hs_grad == 0, urban == 0]
      equal: poverty == single

numbers:
  critical: {value: "qt(0.975, models.wide.df_resid)", format: .2f}

figures:
  intervals: {kind: coefficients, model: wide}

documents: [slides/05-tests.tex]

claims:
  - {holds: models.wide.terms.single.statistic > critical, where: "lecture 5, One coefficient"}
  - {holds: models.wide.terms.poverty.p > 0.05 and models.wide.terms.poverty.p < 0.1, where: "lecture 5, An interval says more than a test"}
  - {holds: models.wide.hypotheses.neither.p > 0.05 and models.wide.hypotheses.equal.p > 0.05, where: "lecture 5, Several coefficients"}
