# Writes survey.json:  Rscript tests/workflows/analysis/r/survey.R
library(survey)
library(clubSandwich)
data(CES11, package = "carData")
data(bacteria, package = "MASS")

record <- function(formula, design, terms) {
  fit <- svyglm(formula, design, family = quasibinomial(), control = list(epsilon = 1e-14))
  table <- summary(fit)$coefficients
  tests <- lapply(terms, function(term) regTermTest(fit, term))
  list(
    estimate = unname(table[, 1]), se = unname(table[, 2]), p = unname(table[, 4]),
    low = unname(confint(fit)[, 1]), term_p = sapply(tests, function(test) test$p[1])
  )
}

# The Wald test that two groups have the same means, from the covariance of those means.
equal_means <- function(formula, by, design) {
  means <- svyby(formula, by, design, svymean, covmat = TRUE)
  q <- length(coef(means)) / 2
  contrast <- kronecker(diag(q), t(c(-1, 1)))
  gap <- contrast %*% coef(means)
  wald <- drop(t(gap) %*% solve(contrast %*% vcov(means) %*% t(contrast), gap))
  d <- degf(design)
  list(f = wald * (d - q + 1) / (d * q), df1 = q, df2 = d - q + 1)
}

# The same test for subjects, with a small-sample correction. The variables are stacked.
equal_means_of_subjects <- function(data, group, variables, subject) {
  value <- unlist(lapply(data[variables], as.numeric))
  cell <- interaction(rep(data[[group]], length(variables)), rep(variables, each = nrow(data)))
  differences <- kronecker(diag(length(variables)), cbind(-1, diag(nlevels(data[[group]]) - 1)))
  cluster <- rep(data[[subject]], length(variables))
  test <- Wald_test(lm(value ~ 0 + cell), differences, "CR2", cluster = cluster, test = "HTZ")
  list(f = test$Fstat, df1 = test$df_num, df2 = test$df_denom)
}

# CR2 and HTZ for a likelihood's linear model: that whose cross-products are each subject's
# information, and whose residuals give its score. Both are differentiated numerically.
corrected <- function(log_likelihood, estimate, subject, terms) {
  each <- function(b) rowsum(log_likelihood(b), subject)[, 1]
  estimate <- estimate - solve(
    numDeriv::hessian(function(b) sum(each(b)), estimate),
    numDeriv::grad(function(b) sum(each(b)), estimate)
  )
  scores <- numDeriv::jacobian(each, estimate)
  parts <- lapply(seq_len(nrow(scores)), function(i) {
    information <- eigen(-numDeriv::hessian(function(b) each(b)[i], estimate))
    used <- information$values > 1e-7
    axes <- t(information$vectors[, used, drop = FALSE])
    root <- sqrt(information$values[used])
    cbind(i, root * axes %*% estimate + axes %*% scores[i, ] / root, root * axes)
  })
  rows <- unname(do.call(rbind, parts))
  fit <- lm(rows[, 2] ~ 0 + rows[, -(1:2)])
  covariance <- vcovCR(fit, rows[, 1], "CR2")
  p <- function(tested) {
    Wald_test(fit, diag(length(estimate))[tested, , drop = FALSE], covariance, test = "HTZ")$p_val
  }
  list(
    estimate = unname(coef(fit)), se = coef_test(fit, covariance)$SE,
    p = coef_test(fit, covariance)$p_Satt, low = conf_int(fit, covariance)$CI_L,
    term_p = sapply(terms, p), model_p = p(unlist(terms))
  )
}

multinomial <- function(formula, data, terms) {
  x <- model.matrix(formula, data)
  own <- cbind(seq_len(nrow(x)), model.response(model.frame(formula, data)))
  log_likelihood <- function(b) {
    odds <- exp(cbind(0, x %*% matrix(b, ncol(x))))
    log(odds[own] / rowSums(odds))
  }
  fit <- nnet::multinom(formula, data, trace = FALSE, reltol = 1e-14)
  corrected(log_likelihood, c(t(coef(fit))), data$ID, terms)
}

ordinal <- function(formula, data, terms) {
  fit <- MASS::polr(formula, data, control = list(reltol = 1e-14))
  x <- model.matrix(formula, data)[, -1]
  y <- as.integer(model.response(model.frame(formula, data)))
  log_likelihood <- function(b) {
    bounds <- c(-Inf, tail(b, -ncol(x)), Inf)
    predictor <- x %*% head(b, ncol(x))
    log(plogis(bounds[y + 1] - predictor) - plogis(bounds[y] - predictor))
  }
  corrected(log_likelihood, c(coef(fit), fit$zeta), data$ID, terms)
}

# The survey has no clusters, so some are made of its case numbers.
CES11$unit <- CES11$id %% 9
stratified <- svydesign(~1, strata = ~province, weights = ~weight, data = CES11)
both <- svydesign(~unit, strata = ~province, weights = ~weight, nest = TRUE, data = CES11)
attitudes <- c("gender", "importance", "urban")

results <- list(
  stratified = record(reformulate(attitudes, "abortion"), stratified, attitudes),
  both = record(reformulate(attitudes, "abortion"), both, attitudes),
  domain = record(
    reformulate(attitudes, "abortion"), subset(both, education == "higher"), attitudes
  ),
  subjects = multinomial(y ~ week + hilo + ap, bacteria, list(2, 3, 4)),
  subjects_glm = as.list(coef_test(
    glm(y ~ week + hilo + ap, binomial, bacteria), "CR2", cluster = bacteria$ID
  )[c("SE", "p_Satt")]),
  treatments = multinomial(trt ~ week + y, bacteria, list(c(2, 5), c(3, 6))),
  ordered_treatments = ordinal(trt ~ week + y, bacteria, list(1, 2)),
  stratified_means = equal_means(
    ~ as.numeric(gender) + as.numeric(urban), ~abortion, stratified
  ),
  subjects_means = equal_means_of_subjects(bacteria, "y", c("week", "hilo", "ap"), "ID"),
  treatment_means = equal_means_of_subjects(bacteria, "trt", c("week", "y"), "ID")
)
jsonlite::write_json(results, "tests/workflows/analysis/r/survey.json", digits = NA, auto_unbox = TRUE)
