"""One file for each kind of model. `fit.Fit` is the protocol, and `config.estimators` lists them."""
