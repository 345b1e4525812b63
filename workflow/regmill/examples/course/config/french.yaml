# yaml-language-server: $schema=config.schema.json
# Lecture 3 again, in French. Add --config config/french.yaml to any command.
include: [lectures/03-simple.yaml]
results: results/fr
language: fr
decimal: ","
words: {Income: Revenu, Food spending: Dépenses alimentaires}
defaults: {figures: []}
documents: [slides/03-simple-fr.tex]
