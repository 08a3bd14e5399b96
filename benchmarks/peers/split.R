# Times R's survSplit on a CSV of mature spells. Prints the seconds, the rows and the events.
library(survival)
spells <- read.csv(commandArgs(trailingOnly = TRUE)[1])
seconds <- system.time(
  rows <- survSplit(Surv(time, status) ~ spell_id, spells, cut = 1:11, episode = "period")
)[["elapsed"]]
cat(seconds, nrow(rows), sum(rows$status))
