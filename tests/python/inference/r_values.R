# Writes r_values.json: strata, clusters, categories and curves, which the reference sets' own values lack.
# Usage: Rscript r_values.R REFERENCE_DIR > r_values.json
library(survival)
read <- function(name) read.csv(file.path(commandArgs(TRUE)[1], paste0(name, ".csv")))
exact <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)

# Up to three landmarks a patient, in 90-day steps for heavy ties, and some entering late.
stacked <- read("pbcseq_asof")
stacked$duration <- ceiling(stacked$remaining / 90)
stacked$entry <- ifelse(stacked$subject_id %% 3 == 0, stacked$duration %/% 2, 0)
stacked$band <- c("a", "b", "c")[1 + (stacked$albumin > 3.2) + (stacked$albumin > 3.6)]
rows <- data.frame(bili = c(1, 4), band = c("a", "c"), landmark = 730)

describe <- function(ties) {
  model <- Surv(entry, duration, status == 1) ~ bili + band + strata(landmark)
  fit <- coxph(model, stacked, ties = ties, control = exact, model = TRUE)
  robust <- coxph(model, stacked, ties = ties, control = exact, cluster = subject_id)
  list(
    coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))),
    clustered_se = unname(sqrt(diag(vcov(robust)))), clustered_score = c(robust$rscore),
    zph = sapply(c("km", "rank", "identity"), function(scale) unname(cox.zph(fit, scale)$table[, "chisq"]), simplify = FALSE),
    survival = summary(survfit(fit, rows), times = c(4, 12, 30))$surv
  )
}
by_band <- coxph(Surv(entry, duration, status == 1) ~ band + strata(landmark), stacked, ties = "breslow", cluster = subject_id)

mgus <- read("mgus2")
competing <- coxph(Surv(duration, factor(status)) ~ age + male, mgus, id = subject_id, ties = "breslow", control = exact)
states <- survfit(competing, data.frame(age = c(60, 80), male = c(0, 1)), stype = 2)
at <- summary(states, times = c(12, 120, 240))$pstate

cat(jsonlite::toJSON(list(
  survival_version = as.character(packageVersion("survival")),
  efron = describe("efron"), breslow = describe("breslow"),
  logrank_stratified = survdiff(Surv(duration, status == 1) ~ band + strata(landmark), stacked)$chisq,
  logrank_clustered = c(by_band$rscore),
  mgus2 = list(survival = c(at[, , 1]), incidence = c(at[, , 2]))
), digits = 12, auto_unbox = TRUE, pretty = TRUE), "\n")
