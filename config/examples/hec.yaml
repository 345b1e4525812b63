# yaml-language-server: $schema=../config.schema.json
# Session 3 of Thierry Warin's Quantitative Methods in International Business (HEC Montréal).
# The data is SYNTHETIC: no number here is a fact about Europe. data/README.md says where to get it.
#   regmill build --config config/examples/hec.yaml
results: results/hec

datasets:
  core:
    path: data/core.parquet
    id: [geo, time]
    panel: {unit: geo, time: time}
    columns:
      gdp_pc_eur: {label: GDP per capita, unit: EUR}
      productivity_idx: {label: productivity, unit: point}
      gfcf_meur: {label: investment, unit: million EUR}
      employment_ths: {label: employment, unit: thousand}
    expect:
      - {type: expect_column_values_to_be_between, column: productivity_idx, min_value: 50, max_value: 200}
      - {type: expect_compound_columns_to_be_unique, column_list: [geo, time]}
  adoption:
    path: data/angle_c_country.parquet
    id: [geo, time]

defaults:
  dataset: core

models:
  simple:
    formula: gdp_pc_eur ~ productivity_idx
    rows: {germany_2022: geo == 'DE' and time == 2022}
    predict: {average: {productivity_idx: 100}}
    figures: [scatter, diagnostics, cooks, histogram, order]
  clustered:
    formula: gdp_pc_eur ~ productivity_idx
    se: {cluster: geo}
  investment:
    formula: gdp_pc_eur ~ productivity_idx + gfcf_meur
    label: + investment
    figures: [diagnostics, added_variable]
  employment:
    formula: gdp_pc_eur ~ productivity_idx + gfcf_meur + employment_ths
    label: + employment
  behind:
    formula: gdp_pc_eur ~ productivity_idx + gfcf_meur + employment_ths + falling_behind
    label: + falling behind

comparisons:
  ladder:
    models: [simple, investment, employment, behind]
    figures: [coefficients]
    table: {order: [productivity_idx, gfcf_meur], digits: 1}

tables:
  errors: {models: [simple, clustered], digits: 1}

# About 30 candidates and under 40 complete rows: the choice hardly ever repeats.
selections:
  search:
    dataset: adoption
    formula: >
      ai_use_any ~ has_ai_strategy + cloud_use + ict_specialists + digital_intensity + ai_use_ml + ai_use_ge3
      + ai_text_mining + ai_image_reco + barrier_cost + barrier_skills + barrier_data + barrier_legal + bias_checks
      + rd_pct_gdp + aux_00 + aux_01 + aux_02 + aux_03 + aux_04 + aux_05 + aux_06 + aux_07 + aux_08 + aux_09
      + aux_10 + aux_11 + aux_12 + aux_13 + aux_14
    method: forward
    criterion: bic
    stability: 200

claims:
  - {key: models.simple.terms.productivity_idx.estimate, printed: "1,111.3"}
  - {key: models.simple.r2, printed: "0.6273"}
  - {key: models.clustered.terms.productivity_idx.se, printed: "72.3"}
  - {holds: "comparisons.ladder.best_bic == 'employment'"}
