# Writes the synthetic sets beside this file. Usage, from this folder: Rscript simulate.R
library(survival)
set.seed(20270102)

# Whole-number times, so events tie with each other, with censorings and with the horizons.
subjects <- function(n, rival = 0, late = 0) {
  x <- round(rnorm(n), 2)
  z <- rbinom(n, 1, 0.4)
  grp <- sample(c("a", "b", "c"), n, replace = TRUE)
  event <- ceiling(rweibull(n, 1.3, 22 * exp(0.4 * z - 0.5 * x - 0.3 * (grp == "c"))))
  other <- if (rival > 0) ceiling(rexp(n, rival * exp(0.3 * x))) else Inf
  duration <- pmin(event, other, sample(1:45, n, replace = TRUE))
  status <- ifelse(event == duration, 1, ifelse(other == duration, 2, 0))
  entry <- rbinom(n, 1, late) * sample(1:12, n, replace = TRUE)
  subset(data.frame(subject_id = 1:n, entry, duration, status, grp, x, z), entry < duration)
}

with_risks <- function(rows) {
  fit <- coxph(Surv(entry, duration, status == 1) ~ x + z, rows)
  risk <- function(horizon) round(1 - c(summary(survfit(fit, rows), times = horizon)$surv), 3)
  cbind(rows, risk = risk(12), risk_2 = risk(24))
}

save <- function(rows, name) write.csv(rows, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
save(with_risks(subjects(300)), "ties")
save(with_risks(subjects(400, rival = 0.03)), "competing")
save(with_risks(subjects(350, late = 0.5)), "late_entry")

# Each subject once for each landmark that it outlives.
people <- subjects(300, rival = 0.01)
stacked <- do.call(rbind, lapply(c(0, 4, 8), function(landmark) {
  rows <- subset(people, duration > landmark)
  rows$duration <- rows$duration - landmark
  rows$entry <- ifelse(rows$subject_id %% 3 == 0, rows$duration %/% 2, 0)
  rows$x <- round(rows$x + rnorm(nrow(rows), sd = 0.3), 2)
  cbind(rows, person = rows$subject_id, landmark)
}))
stacked$subject_id <- seq_len(nrow(stacked))
save(stacked, "stacked")

# A covariate of `ties` that changes, also on day 0, on the day of the exit and after it.
changes <- unique(data.frame(subject_id = sample(300, 900, replace = TRUE), day = sample(0:25, 900, replace = TRUE)))
save(cbind(changes, level = round(rnorm(nrow(changes)), 1)), "changes")
