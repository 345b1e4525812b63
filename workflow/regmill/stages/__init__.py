"""One thin module per stage: `run(spec, inputs)` reads files, calls the layers below and returns files."""
