# Writes R's answers for the sets beside this file. Usage, from this folder: Rscript freeze.R
library(survival)
library(riskRegression)
library(prodlim)

exact <- coxph.control(eps = 1e-13, toler.chol = 1e-14, iter.max = 50)
read <- function(name) read.csv(paste0(name, ".csv"))
save <- function(values, name) {
  versions <- sapply(c("survival", "riskRegression"), function(p) format(packageVersion(p)), simplify = FALSE)
  json <- jsonlite::toJSON(c(list(versions = versions), values), digits = I(15), auto_unbox = TRUE, na = "null")
  writeLines(json, paste0(name, ".expected.json"))
}
is_late <- function(rows) any(rows$entry > 0)
times_to <- function(rows, event) if (is_late(rows)) Surv(rows$entry, rows$duration, event) else Surv(rows$duration, event)
overall_and_by_group <- function(rows, f) list(overall = f(rows), by_grp = lapply(split(rows, rows$grp), f))

kaplan_meier <- function(rows, causes, tau, from = NULL) overall_and_by_group(rows, function(rows) {
  if (!is.null(from)) rows <- transform(subset(rows, duration > from), entry = pmax(entry, from))
  fit <- survfit(times_to(rows, rows$status %in% causes) ~ 1, conf.type = "log-log")
  summed <- summary(fit, rmean = tau)$table
  inside <- function(values) ifelse(fit$surv > 0 & fit$surv < 1, values, NA)
  exits <- fit$time %in% rows$duration
  table <- data.frame(
    time = fit$time, n_risk = fit$n.risk, n_event = fit$n.event, n_censor = fit$n.censor, survival = fit$surv,
    std_err = fit$std.err * fit$surv, lower = inside(fit$lower), upper = inside(fit$upper), nelson_aalen = fit$cumhaz
  )
  list(
    n = nrow(rows), n_events = sum(fit$n.event), table = as.list(table[exits, ]),
    median = list(estimate = summed[["median"]], lower = summed[["0.95LCL"]], upper = summed[["0.95UCL"]]),
    rmst = list(tau = tau, estimate = summed[["rmean"]], se = summed[["se(rmean)"]], tau_beyond_last_time = tau > max(fit$time))
  )
})

aalen_johansen <- function(rows) {
  fit <- survfit(Surv(duration, factor(status, 0:2)) ~ 1, rows)
  list(
    time = fit$time, n_risk = fit$n.risk[, 1], cif_1 = fit$pstate[, 2], cif_2 = fit$pstate[, 3],
    cif_1_se = fit$std.err[, 2], cif_2_se = fit$std.err[, 3]
  )
}

proportional_hazards <- function(fit) sapply(c("km", "rank", "identity"), function(scale) {
  apply(cox.zph(fit, scale)$table, 1, as.list)
}, simplify = FALSE)

cox <- function(ties, rows, covariates) {
  rows$outcome <- times_to(rows, rows$status == 1)
  fit <- coxph(reformulate(covariates, "outcome"), rows, ties = ties, control = exact, model = TRUE)
  list(
    coef = as.list(coef(fit)), se = as.list(sqrt(diag(vcov(fit)))), loglik_null = fit$loglik[1], loglik = fit$loglik[2],
    score_test = fit$score, wald_test = c(fit$wald.test), zph = proportional_hazards(fit)
  )
}

# survdiff takes no late entry. The score test of the exact partial likelihood is the same test.
log_rank <- function(rows) {
  event <- rows$status == 1
  shares <- sapply(unique(rows$duration[event]), function(t) {
    at_risk <- (rows$entry < t | rows$entry == 0) & t <= rows$duration
    tapply(at_risk, rows$grp, sum) / sum(at_risk) * sum(event & rows$duration == t)
  })
  chisq <- if (is_late(rows)) {
    pieces <- survSplit(Surv(entry, duration, event) ~ grp, cbind(rows, event), cut = unique(rows$duration))
    coxph(Surv(rep(1, nrow(pieces)), event) ~ grp + strata(duration), pieces, ties = "exact")$score
  } else {
    survdiff(Surv(duration, event) ~ grp, rows)$chisq
  }
  df <- nrow(shares) - 1
  list(
    chisq = chisq, df = df, p = pchisq(chisq, df, lower.tail = FALSE),
    observed = as.list(tapply(event, rows$grp, sum)), expected = as.list(rowSums(shares))
  )
}

concordance_of <- function(rows, risk, ...) {
  fit <- concordance(times_to(rows, rows$status == 1) ~ risk, reverse = TRUE, ...)
  list(estimate = fit$concordance, concordant = fit$count[[1]], discordant = fit$count[[2]], tied_risk = fit$count[[3]])
}

# A spell censored exactly at the horizon is a control, so such spells move half a unit past it.
weighted_scores <- function(rows, risk, horizon) {
  rows$duration <- rows$duration + 0.5 * (rows$duration == horizon & rows$status == 0)
  scores <- Score(list(model = risk), Hist(duration, status) ~ 1, rows, times = horizon, cause = 1, cens.model = "km")
  brier <- scores$Brier$score
  censoring <- prodlim(Hist(duration, status > 0) ~ 1, rows, reverse = TRUE)
  uncensored <- c(1, censoring$surv)[1 + findInterval(pmin(rows$duration, horizon), censoring$time, left.open = TRUE)]
  known <- rows$status > 0 | rows$duration > horizon
  weight <- ifelse(known, 1 / uncensored, 0)
  is_case <- rows$status == 1 & rows$duration <= horizon
  list(
    event_probability = mean(weight * is_case),
    censored_at_horizon_is_control = list(
      brier = brier$Brier[2], brier_se = brier$se[2], brier_null = brier$Brier[1], ipa = 1 - brier$Brier[2] / brier$Brier[1],
      auc = scores$AUC$score$AUC, auc_se = scores$AUC$score$se
    ),
    labels_censored_at_horizon_is_control = list(
      n_label_1 = sum(is_case), n_label_0 = sum(known & !is_case), n_unlabelled = sum(!known), mean_weight = mean(weight),
      weighted_event_rate = mean(weight * is_case), max_weight = max(weight), sum_squared_weights = sum(weight^2)
    )
  )
}

evaluation <- function(column, horizon, rows) {
  risk <- rows[[column]]
  values <- list(
    risk_column = column, horizon = horizon, harrell_c = concordance_of(rows, risk),
    harrell_c_to_horizon = concordance_of(rows, risk, ymax = horizon)
  )
  on_time <- rows$entry == 0
  values$uno_c_to_horizon <- concordance_of(rows[on_time, ], risk[on_time], ymax = horizon, timewt = "n/G2")
  if (is_late(rows)) values else c(values, weighted_scores(rows, risk, horizon))
}

freeze <- function(name, covariates = c("x", "z"), horizons = c(12, 24), tau = 30) {
  rows <- read(name)
  values <- list(
    km = kaplan_meier(rows, 1, tau), logrank = log_rank(rows),
    cox = c(list(covariates = covariates), sapply(c("efron", "breslow"), cox, rows, covariates, simplify = FALSE)),
    evaluation = unname(Map(evaluation, c("risk", "risk_2"), horizons, list(rows)))
  )
  if (any(rows$status == 2)) {
    values$km_any_event <- kaplan_meier(rows, 1:2, tau)
    values$aalen_johansen <- overall_and_by_group(rows, aalen_johansen)
  }
  if (is_late(rows)) values$km_given_alive_at_6 <- kaplan_meier(rows, 1, tau, from = 6)
  save(values, name)
}

freeze("ties")
freeze("competing")
freeze("late_entry")
freeze("telco", c("monthly_charges", "senior", "partner", "dependents", "paperless", "fiber", "electronic_check"), c(12, 72), 60)
freeze("online_retail", c("uk", "log_first_day_amount", "first_day_lines"), c(180, 90), 270)

# Strata, clusters, categories and predicted curves.
stacked <- read("stacked")
in_strata <- function(ties) {
  model <- Surv(entry, duration, status == 1) ~ x + grp + strata(landmark)
  fit <- coxph(model, stacked, ties = ties, control = exact, model = TRUE)
  robust <- coxph(model, stacked, ties = ties, control = exact, cluster = person)
  curves <- survfit(fit, data.frame(x = c(-1, 1), grp = c("a", "c"), landmark = 4))
  list(
    coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))), zph = proportional_hazards(fit),
    clustered_se = unname(sqrt(diag(vcov(robust)))), clustered_score = c(robust$rscore),
    survival = summary(curves, times = c(4, 12, 30))$surv
  )
}
by_group <- coxph(Surv(entry, duration, status == 1) ~ grp + strata(landmark), stacked, ties = "breslow", cluster = person)
causes <- coxph(Surv(duration, factor(status)) ~ x + z, read("competing"), id = subject_id, ties = "breslow", control = exact)
states <- summary(survfit(causes, data.frame(x = c(-1, 1), z = 0:1), stype = 2), times = c(4, 12, 30))$pstate
save(list(
  efron = in_strata("efron"), breslow = in_strata("breslow"),
  logrank_stratified = survdiff(Surv(duration, status == 1) ~ grp + strata(landmark), stacked)$chisq,
  logrank_clustered = c(by_group$rscore),
  competing_curves = list(survival = c(states[, , 1]), incidence = c(states[, , 2]))
), "stacked")

# A change counts from the day after its own, so one on the day of the exit never does. One on day 0 counts from the
# start. Everybody enters at -1, so that a death on day 0 counts, as it does with no start time.
time_varying <- function(rows, changes, covariates) {
  changes$day[changes$day == 0] <- -1
  pieces <- tmerge(rows[c("subject_id", covariates)], rows, subject_id, tstart = 0 * duration - 1, tstop = duration, died = event(duration, status == 1))
  pieces <- tmerge(pieces, changes, subject_id, level = tdc(day, level, 0))
  fit <- coxph(reformulate(c("level", covariates), "Surv(tstart, tstop, died)"), pieces, control = exact)
  list(coef = unname(coef(fit)), se = unname(sqrt(diag(vcov(fit)))))
}

# These two sets come with R's survival.
hearts <- with(jasa, data.frame(subject_id = seq_along(age), duration = as.numeric(fu.date - accept.dt), status = fustat, age = round(age, 4), surgery, day = as.numeric(tx.date - accept.dt), level = 1))
livers <- with(pbcseq, data.frame(subject_id = id, duration = futime, status = as.numeric(status == 2), age = round(age, 4), day, level = bili))
save(list(
  ties = time_varying(read("ties"), read("changes"), "x"),
  jasa = time_varying(hearts, subset(hearts, !is.na(day)), c("age", "surgery")),
  pbcseq = time_varying(subset(livers, day == 0), livers, "age")
), "time_varying")

# Subjects differ in their value, and the errors are the infinitesimal jackknife's.
valued <- survfit(Surv(duration, status) ~ 1, read("ties"), weights = 1.5 + z + abs(x), robust = TRUE)
save(with(summary(valued, times = c(6, 12, 24)), list(survival = surv, std_err = std.err)), "valued")
