# Rscript lda.R FOLDER N P: prints the best time of lda(CV = TRUE), and its count of right answers.
library(MASS)
arguments <- commandArgs(TRUE)
n <- as.integer(arguments[2])
p <- as.integer(arguments[3])
x <- matrix(readBin(file.path(arguments[1], "x"), "double", n * p), n, p, byrow = TRUE)
y <- factor(readBin(file.path(arguments[1], "y"), "integer", n))
seconds <- Inf
for (run in 1:2) seconds <- min(seconds, system.time(fit <- lda(x, y, CV = TRUE))[["elapsed"]])
# fit$class breaks near ties at random.
cat(seconds, sum(max.col(fit$posterior, "first") == as.integer(y)))
