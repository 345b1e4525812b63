# Each student gets other households, a sheet and a key. A student who joins changes nobody else's numbers.
datasets:
  sample:
    for_each: &class {student: 1..4}
    from: households
    steps:
      - sample: {rows: 40, seed: "${student}"}
    export: [csv]

models:
  answer:
    for_each: *class
    dataset: sample_${student}
    formula: log(foodexp) ~ log(income)
    hypotheses: {proportional: log_income == 1}

numbers:
  t_critical:
    for_each: *class
    value: qt(0.975, models.answer_${student}.df_resid)
    format: .2f
  decision:
    for_each: *class
    value: where(models.answer_${student}.hypotheses.proportional.p < 0.05, 'reject', 'do not reject')

documents:
  - {path: exercise/sheet.md, for_each: *class}
  - {path: exercise/key.md, for_each: *class}
