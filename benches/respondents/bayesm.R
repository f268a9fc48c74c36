# bayesm's hierarchical logit, with its default priors and one normal component.
#
# Arguments: a CSV of training choices, a CSV of test choices, the number of draws, and where to
# write. A CSV has the columns respondent, choice and then the design, with the same number of rows
# for each task. It writes the sampler's seconds, and then the chance of each test choice.

arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[1])
test <- read.csv(arguments[2])
draws <- as.integer(arguments[3])
options <- nrow(train) / sum(train$choice)

tasks <- function(rows) {
  list(y = (which(rows$choice == 1) - 1) %% options + 1, X = as.matrix(rows[, -(1:2)]))
}
data <- list(p = options, lgtdata = unname(lapply(split(train, train$respondent), tasks)))

set.seed(0)
seconds <- system.time(capture.output(
  fit <- bayesm::rhierMnlRwMixture(data, list(ncomp = 1), list(R = draws, keep = 5, nprint = 0))
))[["elapsed"]]

kept <- seq(draws / 10 + 1, draws / 5) # the second half
chances <- mapply(function(own, person) {
  worths <- exp(own$X %*% fit$betadraw[person, , kept])
  totals <- rowsum(worths, rep(seq_along(own$y), each = options))
  rowMeans(worths[(seq_along(own$y) - 1) * options + own$y, , drop = FALSE] / totals)
}, lapply(split(test, test$respondent), tasks), seq_along(data$lgtdata))
write(c(seconds, unlist(chances)), arguments[4], ncolumns = 1)
