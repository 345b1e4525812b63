datasets:
  d: {path: data/d.csv, id: name, derive: {z: a*b, big: c > 5}, filter: spare > 1.2}
defaults: {figures: []}
models:
  plain: {formula: y ~ a + g, se: HC3, filter: b<8.5}
  weighted: {formula: y~z+log(c), weights: spare, se: {cluster: g}}
  binary: {formula: hit ~ a, family: logit}
tables:
  t: {models: [plain, weighted]}
numbers:
  slope: {key: models.plain.terms.a.estimate, format: .2f}
  twice: {value: 2*slope}
documents: [deck.md]
