# Writes reference.json: R's values for the models of test_against_r.py, on the generated rows of reference.csv.
# Run it in this folder, with car, lmtest, sandwich and jsonlite installed.
suppressMessages({library(car); library(lmtest); library(sandwich); library(splines)})
d <- read.csv("reference.csv")
out <- list()
put <- function(key, value) out[[key]] <<- unname(value)
term_key <- function(name) {
  name <- sub("(Intercept)", "Intercept", name, fixed = TRUE)
  gsub("log\\((.*)\\)", "log_\\1", gsub(":", "_by_", gsub("\\bg([bc])", "g_\\1", name)))
}
coefficients <- function(name, table) for (row in rownames(table)) for (i in 1:4)
  put(paste("models", name, "terms", term_key(row), c("estimate", "se", "statistic", "p")[i], sep = "."), table[row, i])
keyed <- function(name, values) for (key in names(values)) put(paste("models", name, key, sep = "."), values[[key]])
influence_of <- function(m) list(
  influence.cooks_max = max(cooks.distance(m)), influence.leverage_max = max(hatvalues(m)),
  influence.studentized_max = max(abs(rstudent(m))), influence.dffits_max = max(abs(dffits(m))),
  influence.dfbetas_max = max(abs(dfbetas(m))))
fit_of <- function(m) with(summary(m), list(
  n = nobs(m), r2 = r.squared, r2_adj = adj.r.squared, rse = sigma, f = fstatistic[1], aic = AIC(m), bic = BIC(m)))
point <- data.frame(x = 11, z = 3, g = "b", t = 4)
prediction_of <- function(m) setNames(
  as.list(c(predict(m, point, interval = "confidence"), predict(m, point, interval = "prediction")[2:3])),
  paste0("predictions.p.", c("fit", "ci_low", "ci_high", "pi_low", "pi_high")))

plain <- lm(y ~ x + log(z) + g, d)
coefficients("plain", coef(summary(plain)))
keyed("plain", c(fit_of(plain), influence_of(plain), prediction_of(plain), list(
  tests.breusch_pagan.p = bptest(plain)$p.value, tests.reset.p = resettest(plain)$p.value,
  tests.white.statistic = bptest(plain, ~ (x + log(z) + g)^2 + I(x^2) + I(log(z)^2), data = d)$statistic,
  tests.breusch_godfrey.p = bgtest(plain)$p.value, tests.durbin_watson.statistic = dwtest(plain)$statistic,
  tests.shapiro_wilk.statistic = shapiro.test(resid(plain))$statistic, vif.g = vif(plain)["g", 1], vif.x = vif(plain)["x", 1])))
for (type in paste0("HC", 0:3)) coefficients(type, coeftest(plain, vcovHC(plain, type)))
keyed("HC3", list(f = linearHypothesis(plain, names(coef(plain))[-1], vcov. = vcovHC(plain))$F[2]))
coefficients("clustered", coeftest(plain, vcovCL(plain, ~unit, type = "HC1"), df = 14))
coefficients("hac", coeftest(plain, NeweyWest(plain, 3, prewhite = FALSE)))

weighted <- lm(y ~ x + g, d, weights = w)
coefficients("weighted", coef(summary(weighted)))
keyed("weighted", c(fit_of(weighted), influence_of(weighted)))
positive <- lm(y ~ x + g, subset(d, w > 0), weights = w)
coefficients("weighted_clustered", coeftest(positive, vcovCL(positive, ~unit, type = "HC1"), df = 14))

crossed <- lm(y ~ x * g + z, d)
coefficients("crossed", coef(summary(crossed)))
anova2 <- Anova(crossed)
for (term in c("x", "g", "z", "x:g")) keyed("crossed", setNames(list(anova2[term, 3]), paste0("anova.", term_key(term), ".f")))
keyed("origin", fit_of(lm(y ~ 0 + x + z, d)))
complete <- na.omit(d)
curved <- lm(y ~ ns(x, 3) + poly(t, 2) + scale(z) + g, d)
keyed("curved", c(fit_of(curved), prediction_of(curved)))
keyed("curved", list(terms.poly_t_2.estimate = coef(curved)[["poly(t, 2)2"]]))
spline <- lm(y ~ bs(x, 5) + z + g, d)
keyed("spline", c(fit_of(spline), prediction_of(spline)))

for (link in c("logit", "probit")) {
  m <- glm(hit ~ x + g, binomial(link), d, control = list(epsilon = 1e-15, maxit = 100))
  coefficients(link, coef(summary(m)))
  coefficients(paste0(link, "_HC3"), coeftest(m, vcovHC(m, "HC3")))
  keyed(link, c(list(aic = AIC(m), bic = BIC(m)), influence_of(m)[1:3]))
}

put("comparisons.c.models.crossed.nested_f", anova(lm(y ~ x, complete), crossed)$F[2])
put("comparisons.c.models.small.aic", AIC(lm(y ~ x, complete)))
widest <- y ~ x * g + z + noise + t + w
chosen <- function(m) I(sort(sub("g_by_x", "x_by_g", term_key(labels(terms(m))))))
put("selections.forward.selected", chosen(step(lm(y ~ 1, complete), widest, direction = "forward", trace = 0)))
put("selections.backward.selected", chosen(step(lm(widest, complete), trace = 0, k = log(nrow(complete)))))
jsonlite::write_json(out, "reference.json", auto_unbox = TRUE, digits = 12, pretty = TRUE)
