# Writes estimators.csv, generated rows, and estimators.json: R's values for the models of test_estimators.py.
# Run it in this folder, with AER, MASS, fixest, lme4, numDeriv, tseries and jsonlite installed.
suppressMessages({library(AER); library(MASS); library(fixest); library(lme4); library(numDeriv); library(splines)})
set.seed(14)
n <- 360
d <- data.frame(unit = rep(1:40, each = 9), year = 1:9, day = sample(n), firm = sample(12, n, TRUE))
d$unit[c(5, 77)] <- c(41, 42)  # singletons
d$school <- letters[(d$unit - 1) %/% 7 + 1]
d$class <- paste0(d$school, d$unit %% 3)
own <- rnorm(42)[d$unit]
for (name in c("x", "z1", "z2", "z3", "shock")) d[[name]] <- rnorm(n)
d$g <- sample(c("a", "b", "c"), n, TRUE)
d$w <- runif(n, 0.5, 3)
d$exposure <- runif(n, 1, 6)
d$e1 <- d$z1 + d$z2 / 2 + d$shock / 2 + rnorm(n)
d$e2 <- d$z3 - d$z2 + d$x / 3 + rnorm(n)
d$y <- 2 + (1 + rnorm(42, 0, 0.5)[d$unit]) * d$x + d$e1 / 2 + own + rnorm(12)[d$firm] + d$shock
d$count <- rnbinom(n, mu = d$exposure * exp(d$x / 3 + own / 3 + (d$g == "b") / 2), size = 2) * (d$unit != 3)
d$amount <- rgamma(n, 3, 3 / exp(1 + d$x / 2))
d$hit <- rbinom(n, 1, plogis(d$x))
d$clipped <- pmin(pmax(d$y, 1), 5)
errors <- numeric(n); variance <- 1
for (t in 1:n) { errors[t] <- rnorm(1, 0, sqrt(variance)); variance <- 0.1 + 0.3 * errors[t]^2 + 0.6 * variance }
d$r <- 0.3 + d$x / 2 + errors[d$day]
d$walk <- cumsum(rnorm(n))[d$day]
d$shock <- NULL
write.csv(rapply(d, round, "numeric", how = "replace", digits = 3), "estimators.csv", row.names = FALSE, quote = FALSE)
d <- read.csv("estimators.csv")

out <- list()
keyed <- function(name, values) for (key in names(values)) out[[paste("models", name, key, sep = ".")]] <<- unname(values[[key]])
term_key <- function(name) gsub(":", "_by_", gsub("\\b(g|school|class)([a-f])", "\\1_\\2", sub("(Intercept)", "Intercept", sub("^fit_", "", name), fixed = TRUE)))
coefficients <- function(name, table, under = "terms") for (row in setdiff(rownames(table), "Log(scale)"))
  keyed(name, setNames(as.list(table[row, 1:2]), paste(under, term_key(row), c("estimate", "se"), sep = ".")))
tested <- function(name, table) { coefficients(name, table); keyed(name, list(terms.x.p = table["x", 4])) }
delta <- function(key, f, at, covariance) {
  gradient <- grad(f, at)
  setNames(list(f(at), sqrt(drop(gradient %*% covariance %*% gradient))), paste(key, c("estimate", "se"), sep = "."))
}
point <- data.frame(x = 0.5, g = "b", exposure = 2, unit = 7, year = 2, e1 = 1, e2 = 0, firm = 2, z1 = 0, z2 = 0, z3 = 0)
tight <- glm.control(epsilon = 1e-14, maxit = 200)

# Log links
rate <- count ~ x + g + offset(log(exposure))
glm_of <- function(name, m) {
  tested(name, coef(summary(m)))
  at <- predict(m, point, se.fit = TRUE)
  quantile <- if (colnames(coef(summary(m)))[3] == "t value") qt(0.975, df.residual(m)) else qnorm(0.975)
  keyed(name, list(
    deviance = deviance(m), null_deviance = m$null.deviance, influence.cooks_max = max(cooks.distance(m)),
    influence.studentized_max = max(abs(rstudent(m))), predictions.p.fit = exp(at$fit),
    predictions.p.ci_low = exp(at$fit - quantile * at$se.fit)))
  if (!is.na(AIC(m))) keyed(name, list(aic = AIC(m), bic = BIC(m)))
}
m <- glm(rate, poisson, d, control = tight)
glm_of("poisson", m)
X <- model.matrix(m)
keyed("poisson", c(
  list(tests.overdispersion.statistic = dispersiontest(m)$statistic, terms.x.rate_ratio = exp(coef(m)["x"]),
       hypotheses.joint.chi2 = linearHypothesis(m, c("gb = 0.4", "x = gc"))$Chisq[2],
       predictions.p.pi_high = qpois(0.975, predict(m, point, type = "response"))),
  delta("marginal_effects.x", function(b) b[2] * mean(d$exposure * exp(X %*% b)), coef(m), vcov(m)),
  delta("marginal_effects.g_b", function(b) mean(d$exposure * exp(b[1] + b[2] * d$x)) * expm1(b[3]), coef(m), vcov(m))))
coefficients("poisson_HC3", coeftest(m, vcovHC(m, "HC3")))
coefficients("poisson_clustered", coeftest(m, vcovCL(m, ~unit, type = "HC1")))
glm_of("poisson_weighted", glm(rate, poisson, d, weights = w, control = tight))
glm_of("quasi", glm(rate, quasipoisson, d, control = tight))
nb <- glm.nb(rate, d, control = tight)
glm_of("negbin", nb)
keyed("negbin", list(theta = nb$theta, tests.overdispersion.statistic = 2 * as.numeric(logLik(nb) - logLik(m))))
glm_of("negbin_weighted", glm.nb(rate, d, weights = w, control = tight))
glm_of("gamma", glm(amount ~ x + g, Gamma("log"), d, control = tight))
glm_of("gamma_weighted", glm(amount ~ x + g, Gamma("log"), d, weights = w, control = tight))
tested("logit_offset", coef(summary(glm(hit ~ x + offset(z1 / 4), binomial, d, control = tight))))

# Absorbed effects
setFixest_notes(FALSE)
absorbed <- function(name, formula, ..., estimator = feols) {
  m <- estimator(formula, d, ..., fixef.tol = 1e-10)
  tested(name, coeftable(m))
  keyed(name, list(n = nobs(m)))
  invisible(m)
}
m <- absorbed("absorbed", y ~ x + g | unit + firm)
dummies <- lm(y ~ x + g + factor(unit) + factor(firm), subset(d, unit <= 40))
keyed("absorbed", list(
  n_singletons = 2, r2 = r2(m, "r2"), r2_adj = r2(m, "ar2"), r2_within = r2(m, "wr2"), aic = AIC(dummies),
  predictions.p.fit = predict(m, point), influence.cooks_max = max(cooks.distance(dummies)),
  influence.leverage_max = max(hatvalues(dummies)), influence.studentized_max = max(abs(rstudent(dummies)))))
coefficients("absorbed_HC3", coeftest(dummies, vcovHC(dummies))[2:4, ])
absorbed("absorbed_three", y ~ x | unit + firm + year, cluster = ~unit, weights = ~w)
absorbed("absorbed_crossed", y ~ x + e1 | school^year + firm, cluster = ~school)
absorbed("absorbed_two_way", y ~ x + e1 | unit + year, cluster = ~unit + firm)
absorbed("two_way", y ~ x + e1, cluster = ~unit + firm)
m <- absorbed("absorbed_poisson", count ~ x + g + offset(log(exposure)) | unit + firm, estimator = fepois, glm.tol = 1e-12)
keyed("absorbed_poisson", list(loglik = as.numeric(logLik(m)), aic = AIC(m), predictions.p.fit = predict(m, point)))
absorbed("absorbed_poisson_clustered", count ~ x | unit + year, estimator = fepois, glm.tol = 1e-12, cluster = ~unit, weights = ~w)

# Instruments
instrumented <- function(name, m, ...) {
  s <- summary(m, ..., diagnostics = TRUE)
  tested(name, coef(s))
  keyed(name, setNames(as.list(s$diagnostics[1:3, 3]), c("first_stage.e1.f", "first_stage.e2.f", "tests.wu_hausman.statistic")))
  keyed(name, list(rse = s$sigma, r2 = s$r.squared))
  invisible(s)
}
two <- y ~ x + e1 + e2 | x + z1 + z2 + z3
m <- ivreg(two, data = d)
keyed("iv", list(tests.sargan.p = instrumented("iv", m)$diagnostics[4, 4], predictions.p.fit = predict(m, point)))
instrumented("iv_HC1", m, vcov = function(m) vcovHC(m, "HC1"))
instrumented("iv_weighted", ivreg(two, data = d, weights = w))
m <- absorbed("iv_absorbed", y ~ x | unit + firm | e1 ~ z1 + z2, cluster = ~unit)
keyed("iv_absorbed", list(first_stage.e1.f = fitstat(m, "ivwald")[[1]]$stat, tests.sargan.statistic = fitstat(m, "sargan")[[1]]$stat))

# Limited outcomes
m <- tobit(clipped ~ x + g, 1, 5, data = d, control = list(rel.tolerance = 1e-13))
tested("tobit", coef(summary(m)))
expected <- function(mean, sigma) integrate(function(y) pmin(pmax(y, 1), 5) * dnorm(y, mean, sigma), -30, 30, rel.tol = 1e-12, subdivisions = 2000)$value
X <- model.matrix(m)
keyed("tobit", c(
  list(sigma = m$scale, aic = AIC(m), lr = 2 * diff(m$loglik), predictions.p.fit = expected(predict(m, point), m$scale)),
  delta("marginal_effects.x", function(p) p[2] * mean(pnorm(5, X %*% p[1:4], exp(p[5])) - pnorm(1, X %*% p[1:4], exp(p[5]))), c(coef(m), log(m$scale)), vcov(m))))
coefficients("tobit_HC0", coeftest(m, sandwich(m)))
coefficients("tobit_weighted", coef(summary(tobit(clipped ~ x + g, 1, 5, data = d, weights = w))))

# No package here fits the next two as the manual states them, so their likelihoods are written out.
maximised <- function(logliks, start) {
  total <- function(p) sum(logliks(p))
  p <- optim(start, total, control = list(fnscale = -1, maxit = 20000, reltol = 1e-14))$par
  for (step in 1:3) p <- p - solve(hessian(total, p, method.args = list(d = 0.01)), grad(total, p))
  covariance <- solve(-hessian(total, p, method.args = list(d = 0.01)))
  list(p = p, loglik = total(p), covariance = covariance, robust = covariance %*% crossprod(jacobian(logliks, p)) %*% covariance)
}
table_of <- function(m, covariance, rows) `rownames<-`(cbind(m$p, sqrt(diag(covariance))), names(m$p))[rows, ]
seen <- subset(d, y > 0 & y < 7)
m <- maximised(function(p) with(seen, dnorm(y, p[1] + p[2] * x, exp(p[3]), TRUE) - log(pnorm(7, p[1] + p[2] * x, exp(p[3])) - pnorm(0, p[1] + p[2] * x, exp(p[3])))), c(Intercept = 2, x = 1, s = 0.5))
coefficients("truncated", table_of(m, m$covariance, 1:2))
truncated_mean <- function(p, x) { mean <- p[1] + p[2] * x; ends <- (c(0, 7) - mean) / exp(p[3]); mean - exp(p[3]) * diff(dnorm(ends)) / diff(pnorm(ends)) }
keyed("truncated", c(list(loglik = m$loglik, sigma = exp(m$p[3])), delta("hypotheses.at", function(p) truncated_mean(p, 0.5), m$p, m$covariance)))

series <- d[order(d$day), ]
start <- mean(resid(lm(r ~ x, series))^2)
m <- maximised(function(p) {
  e <- series$r - p[1] - p[2] * series$x
  dnorm(e, 0, sqrt(abs(stats::filter(p[3] + p[4] * c(start, head(e, -1)^2), p[5], "recursive", init = start))), TRUE)
}, c(Intercept = 0.3, x = 0.5, omega = 0.1, alpha_1 = 0.3, beta_1 = 0.6))
for (name in c("garch", "garch_robust")) {
  covariance <- if (name == "garch") m$covariance else m$robust
  coefficients(name, table_of(m, covariance, 1:2))
  coefficients(name, table_of(m, covariance, 3:5), "variance")
}
keyed("garch", c(list(loglik = m$loglik), delta("hypotheses.lasting", function(p) p[4] + p[5] - 1, m$p, m$covariance)))

# Mixed models
mixed <- function(name, formula, ...) {
  m <- lmer(formula, d, ..., control = lmerControl("bobyqa", optCtrl = list(rhoend = 1e-10)))
  coefficients(name, coef(summary(m)))
  parts <- subset(as.data.frame(VarCorr(m)), is.na(var2) & grp != "Residual")
  groups <- sub("class:school", "school_by_class", sub("\\.1$", "", parts$grp))
  keyed(name, setNames(as.list(parts$sdcor), paste("random", groups, term_key(parts$var1), "sd", sep = ".")))
  keyed(name, list(rse = sigma(m), loglik = as.numeric(logLik(m)), aic = AIC(m)))
  invisible(m)
}
m <- mixed("mixed", y ~ x + (1 | unit))
keyed("mixed", list(icc = VarCorr(m)$unit[1] / (VarCorr(m)$unit[1] + sigma(m)^2), predictions.p.fit = predict(m, point)))
out[["comparisons.c.models.mixed.aic"]] <- AIC(refitML(m))
m <- mixed("mixed_slopes", y ~ x + e1 + (1 + x | unit))
keyed("mixed_slopes", list(random.unit.x.correlation.Intercept = attr(VarCorr(m)$unit, "correlation")[2]))
mixed("mixed_apart", y ~ x + (1 + x || unit))
mixed("mixed_crossed", y ~ x + (1 | unit) + (1 | firm))
mixed("mixed_nested", y ~ x + (1 | school / class))
m <- lmer(y ~ x + (1 | unit), d, weights = w)
coefficients("mixed_weighted", coef(summary(m)))
keyed("mixed_weighted", list(rse = sigma(m), loglik = as.numeric(logLik(m))))
out[["comparisons.c.models.mixed_wider.nested_lr"]] <- anova(lmer(y ~ x + (1 | unit), d, REML = FALSE), lmer(y ~ x + e1 + (1 | unit), d, REML = FALSE))$Chisq[2]

# Hypotheses and series
m <- lm(y ~ x * g + e1, d)
robust <- vcovCL(m, ~unit, type = "HC1")
ratio <- deltaMethod(coef(m), "sqrt(x) / log(e1 + 2)^2", vcov. = robust)
keyed("hypotheses", list(
  hypotheses.joint.f = linearHypothesis(m, c("x = 2 * e1", "x:gb = 0.1"), vcov. = robust)$F[2],
  hypotheses.ratio.estimate = ratio$Estimate, hypotheses.ratio.se = ratio$SE))
e <- resid(lm(walk ~ x, series))
keyed("series", list(
  tests.ljung_box.statistic = Box.test(e, 10, "Ljung-Box")$statistic,
  tests.ljung_box_squares.statistic = Box.test(e^2, 10, "Ljung-Box")$statistic,
  autocorrelations.residuals.lag_3.acf = acf(e, plot = FALSE)$acf[4],
  autocorrelations.outcome.lag_2.pacf = pacf(series$walk, plot = FALSE)$acf[2],
  unit_root.walk.trend.statistic = tseries::adf.test(series$walk)$statistic))

# Designs that R codes in its own way
designs <- list(
  condition = y ~ z1:I(x > 0), margin = y ~ x:z1 + x:g, nested = y ~ school / class, cells = y ~ g:school,
  no_intercept = y ~ 0 + I(x > 0) + g, slopes = y ~ x + x:g:school)
for (name in names(designs)) {
  m <- lm(designs[[name]], d)
  keyed(name, list(k = m$rank, r2 = summary(m)$r.squared))
}
coefficients("nested", coef(summary(lm(y ~ school / class, d))))
jsonlite::write_json(out, "estimators.json", auto_unbox = TRUE, digits = I(10), pretty = TRUE)
