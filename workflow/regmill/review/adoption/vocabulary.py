"""How lecturers speak of results, in English and French. A key that is not here is known by its own words."""

from typing import NamedTuple


class Measure(NamedTuple):
    """The last part of a key."""

    share: float  # of the results on slides, roughly
    names: str = ""  # with commas between them
    hints: str = ""  # words that often, but not always, mean it


_CHANGES = (
    "increase, decrease, raise, lower, rise, fall, add, more, less, fewer, higher, associated, goes with, gain, per, "
    "reduce, drop, extra, additional, premium, penalty, augmente, diminue, hausse, baisse"
)
_P = "p, p value, pr, prob, pvalue, p valeur, valeur p, sig, pr t, pr z, p t, p z"
_STATISTIC = "statistic, stat, statistique, chi, χ, lm, test"
_ROWS = "n, observation, obs, sample size, sample of, row, case, nobs, effectif, taille"
MEASURES = {
    "estimate": Measure(
        0.25,
        "estimate, estimated, coefficient, coef, coeff, slope, beta, β, b, effect, elasticity, intercept, constant, "
        "pente, effet, estimation, constante, elasticite, ame, difference, gap, ecart",
        _CHANGES,
    ),
    "se": Measure(
        0.07,
        "se, s e, standard error, std error, std err, stderr, erreur type, erreur standard, erreur typique",
        "error, ecart type, robust, clustered",
    ),
    "statistic": Measure(0.04, f"t, z, t value, z value, t stat, t statistic, t ratio, {_STATISTIC}", "f, dw, w"),
    "p": Measure(0.05, _P),
    "low": Measure(0.02, "lower bound, lower limit, low, lwr, borne inferieure", "lower"),
    "high": Measure(0.02, "upper, high, upr, borne superieure"),
    "r2": Measure(0.06, "r2, coefficient of determination", "explain, explained, explique, variation, variance, fit"),
    "r2_adj": Measure(0.02, "adjusted r2, adj r2, r2 adj, r2 adjusted, r2 ajuste, bar r2, adjusted, adj, ajuste"),
    "r2_within": Measure(0.005, "within r2, r2 within"),
    "pseudo_r2": Measure(0.01, "pseudo r2, mcfadden, mcfadden s r2, mcfadden r2", "r2"),
    "delta_r2": Measure(0.003, "delta r2, δ r2", "r2"),
    "rse": Measure(
        0.02,
        "rse, residual standard error, residual se, residual std error, residual standard deviation, residual sd, "
        "root mse, standard error of the regression, standard error of regression, ser, sigma, σ, s, "
        "ecart type residuel, erreur type residuelle",
        "rmse, typical error, residual",
    ),
    "f": Measure(0.02, "f, f statistic, f stat, f test, f value, fisher", "weak instrument"),
    "f_p": Measure(0.005, "prob f", _P),
    "nested_f": Measure(0.005, "partial f, nested f", "f, f statistic, f test"),
    "nested_p": Measure(0.003, "", _P),
    "lr": Measure(0.004, "likelihood ratio, lr", "chi, χ"),
    "nested_lr": Measure(0.003, "likelihood ratio, lr", "chi, χ"),
    "lr_p": Measure(0.001, "", _P),
    "nested_lr_p": Measure(0.001, "", _P),
    "chi2": Measure(0.003, "chi, χ, wald"),
    "loglik": Measure(0.01, "log likelihood, loglik, log lik, ll, log l, log vraisemblance"),
    "aic": Measure(0.02, "aic, akaike"),
    "bic": Measure(0.015, "bic, schwarz"),
    "delta_aic": Measure(0.005, "delta aic, δ aic, δaic", "aic"),
    "delta_bic": Measure(0.005, "delta bic, δ bic, δbic", "bic"),
    "akaike_weight": Measure(0.002, "akaike weight, weight"),
    "n": Measure(0.04, _ROWS),
    "rows": Measure(0.02, "", _ROWS),
    "n_dropped": Measure(0.001, "", "dropped, missing, deleted, lose, lost"),
    "n_test": Measure(0.001, "", "held out, test set"),
    "k": Measure(0.0005, "k", "parameter"),
    "df_resid": Measure(0.004, "df, degree of freedom, residual df, ddl, degre de liberte"),
    "df": Measure(0.0005, "", "df, degree of freedom"),
    "clusters": Measure(0.002, "cluster"),
    "ss": Measure(0.005, "sum of square, ss, sum sq, sse, ssr, sst, rss, tss, ess, somme des carres"),
    "mean": Measure(0.04, "mean, average, avg, moyenne, moyen", "share, proportion, rate"),
    "sd": Measure(0.02, "sd, s d, standard deviation, std dev, st dev, std, ecart type"),
    "min": Measure(0.008, "min, minimum, lowest, smallest", "range"),
    "max": Measure(0.008, "max, maximum, highest, largest", "range"),
    "median": Measure(0.008, "median, mediane"),
    "p25": Measure(0.002, "first quartile, lower quartile, q 1"),
    "p75": Measure(0.002, "third quartile, upper quartile, q 3"),
    "odds_ratio": Measure(0.02, "odds ratio, odds, rapport de cotes", "or, multiplie, multiply, factor, time"),
    "rate_ratio": Measure(0.01, "rate ratio, irr, incidence", "multiplie, multiply, factor, time"),
    "vif": Measure(0.01, "vif, variance inflation, gvif"),
    "correlations": Measure(0.01, "correlation, correlated, correlate, corr, cor, r, rho, ρ"),
    "fit": Measure(
        0.015, "predicted, prediction, predict, forecast, fitted, expect, expected, prevision, predit", "probability"
    ),
    "fitted": Measure(0.003, "fitted, predicted, predict"),
    "cooks_max": Measure(0.006, "cook, cook s distance, cook s d"),
    "cooks": Measure(0.003, "cook, cook s distance, cook s d"),
    "leverage_max": Measure(0.004, "leverage, hat value, levier"),
    "studentized_max": Measure(0.003, "studentized, studentised, studentized residual, studentised residual"),
    "studentized": Measure(0.002, "studentized, studentised, studentized residual, studentised residual"),
    "rmse": Measure(0.01, "rmse, root mean squared error, root mean square error", "error"),
    "mae": Measure(0.004, "mae, mean absolute error"),
    "coverage": Measure(0.002, "coverage, cover"),
    "lambda": Measure(0.003, "lambda, λ"),
    "theta": Measure(0.003, "theta, θ"),
}  # fmt: skip
RARE = Measure(0.0015)
SHARES = {"r2", "r2_adj", "r2_within", "pseudo_r2", "delta_r2", "coverage", "share", "akaike_weight", "icc", "mean"}

# The parts of a key that say which analysis it is from, where their own words are not the usual ones.
ANALYSES = {
    "breusch_pagan": "breusch pagan, bp, heteroskedasticity, heteroscedasticity",
    "breusch_godfrey": "breusch godfrey, bg, serial correlation",
    "durbin_watson": "durbin watson, dw, durbin",
    "jarque_bera": "jarque bera, jb, normality, skewness, kurtosis",
    "shapiro_wilk": "shapiro, normality",
    "reset": "reset, ramsey",
    "first_stage": "first stage, weak instrument, premiere etape",
    "wu_hausman": "hausman",
    "marginal_effects": "marginal effect, ame, marginal, percentage point, probability, effet marginal",
    "simple_slopes": "simple slope, slope for, slope among",
    "without_row": "without, dropping, removing, excluding, leaving, sans",
    "without_group": "without, dropping, removing, excluding, leaving, sans",
    "anova": "anova, analysis of variance, jointly, joint",
    "hypotheses": "hypothesis, test, wald, equal, peak, turning point",
    "evaluations": "cross validation, cross validated, cv, out of sample, unseen, held out, loo, leave one out",
    "baseline": "baseline, benchmark, naive",
    "model": "model, regression, explained, ess",
    "residual": "residual, error, rss, sse",
    "total": "total, tss, sst",
    "comparisons": "common, same row, same sample",
}
INTERCEPT = "intercept, constant, constante, const, con, ordonnee"
INTERVAL = "interval, ci, confidence, conf, intervalle, ic"
NEW_ROW = "prediction interval, pi, new, individual, single, intervalle de prevision"
SQUARE = "squared, square, quadratic, sq, carre"
INTERACTION = "interaction, interact, time, x, by"

# A number after one of these is a label, a date or a rule.
NUMBERED = (
    "chapter, lecture, slide, page, pp, table, figure, fig, exercise, week, model, column, section, step, part, "
    "question, problem, session, room, equation, eq, lab, homework, assignment, ch, unit, example, version, lag, "
    "chapitre, cours, seance, tableau, modele, exercice, alpha, α, january, february, march, april, may, june, july, "
    "august, september, october, november, december"
)
SUPPOSED = (
    "suppose, imagine, say, e g, hypothetical, if, rule of thumb, threshold, cutoff, critical, would, were, "
    "al, another, survey, study, literature, textbook, reported"
    ", supposon, si, seuil, critique"
)
ROUGHLY = "about, around, roughly, nearly, almost, over, under, above, below, exceed, than, approx, environ"
# A whole number before one of these counts no rows.
UNITS = "minute, min, hour, point, mark, year, day, week, month, percent, time, page, credit, fold, dollar, euro, level"
