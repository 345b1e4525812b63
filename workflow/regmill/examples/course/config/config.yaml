# yaml-language-server: $schema=config.schema.json
include:
  - lectures/01-preparing.yaml
  - lectures/02-describing.yaml
  - lectures/03-simple.yaml
  - lectures/04-multiple.yaml
  - lectures/05-tests.yaml
  - lectures/06-nonlinear.yaml
  - lectures/07-diagnostics.yaml
  - lectures/08-panels.yaml
  - lectures/09-binary-counts.yaml
  - lectures/10-instruments.yaml
  - lectures/11-differences.yaml
  - lectures/12-series.yaml
  - exercise.yaml

documents: [slides/03-simple.tex]      # the other decks are named in their lectures' files

defaults:
  figures: []      # draw only what a lecture asks for
