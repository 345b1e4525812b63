"""Engel's elasticity at the median, which regmill does not fit. Usage: median.py HOUSEHOLDS.csv OUTPUT.json"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm

households = pd.read_csv(sys.argv[1])
fit = sm.QuantReg(np.log(households["foodexp"]), sm.add_constant(np.log(households["income"]))).fit(q=0.5)
Path(sys.argv[2]).write_text(json.dumps({"elasticity": fit.params["income"]}))
