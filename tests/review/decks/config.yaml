datasets:
  states:
    statsmodels: statecrime
    id: state
    columns: {hs_grad: {label: High-school graduates}, single: {label: Single-parent homes}}
  cards: {statsmodels: ccard}
  firms: {statsmodels: grunfeld}
  election: {statsmodels: anes96}
  food: {statsmodels: engel}
  plant: {statsmodels: stackloss}
  pupils: {statsmodels: spector}
  macro: {statsmodels: macrodata}
  copper: {statsmodels: copper}
defaults: {figures: []}
models:
  simple: {dataset: states, formula: murder ~ poverty, predict: {poor: {poverty: 20}}}
  schooling: {dataset: states, formula: murder ~ poverty + hs_grad, rows: {dc: state == 'District of Columbia'}}
  families: {dataset: states, formula: murder ~ poverty + hs_grad + single}
  violence: {dataset: states, formula: violent ~ poverty + urban + single}
  spend1: {dataset: cards, formula: AVGEXP ~ INCOME}
  spend2: {dataset: cards, formula: AVGEXP ~ AGE + OWNRENT + INCOME + I(INCOME**2)}
  spend3: {dataset: cards, formula: AVGEXP ~ AGE + OWNRENT + INCOME + I(INCOME**2), se: HC1, label: Robust}
  pooled: {dataset: firms, formula: invest ~ value + capital}
  within: {dataset: firms, formula: invest ~ value + capital + firm, label: Fixed effects}
  vote1: {dataset: election, formula: vote ~ selfLR, family: logit}
  vote2: {dataset: election, formula: vote ~ selfLR + age + educ + income, family: logit}
  vote3: {dataset: election, formula: vote ~ selfLR + age + educ + income, family: probit, label: Probit}
  levels: {dataset: food, formula: foodexp ~ income, predict: {typical: {income: 1000}}}
  logs: {dataset: food, formula: log(foodexp) ~ log(income)}
  air: {dataset: plant, formula: STACKLOSS ~ AIRFLOW}
  two: {dataset: plant, formula: STACKLOSS ~ AIRFLOW + WATERTEMP}
  three: {dataset: plant, formula: STACKLOSS ~ AIRFLOW + WATERTEMP + ACIDCONC}
  lpm: {dataset: pupils, formula: GRADE ~ GPA + TUCE + PSI}
  logit: {dataset: pupils, formula: GRADE ~ GPA + TUCE + PSI, family: logit}
  consumption: {dataset: macro, formula: realcons ~ realdpi}
  phillips: {dataset: macro, formula: infl ~ unemp}
  rates: {dataset: macro, formula: tbilrate ~ infl + unemp}
  demand: {dataset: copper, formula: log(WORLDCONSUMPTION) ~ log(COPPERPRICE) + log(INCOMEINDEX)}
  substitute: {dataset: copper, formula: log(WORLDCONSUMPTION) ~ log(COPPERPRICE) + log(INCOMEINDEX) + log(ALUMPRICE)}
comparisons:
  ladder: {models: [simple, schooling, families]}
  stack: {models: [air, two, three]}
evaluations:
  unseen: {models: [air, two, three], split: loo}
