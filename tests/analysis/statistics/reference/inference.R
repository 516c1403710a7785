# Writes SIMULATED inputs (*.csv), and what R makes of them (inference.json).
# Run in this folder: Rscript inference.R
suppressMessages({
  library(sandwich); library(clubSandwich); library(survival); library(lavaan); library(jsonlite)
})
set.seed(1)
keep <- function(data, name) {
  data[] <- lapply(data, function(x) if (is.double(x)) round(x, 3) else x)
  write.csv(data, paste0(name, ".csv"), row.names = FALSE, quote = FALSE)
  read.csv(paste0(name, ".csv"))
}

n <- 90
people <- data.frame(
  person = 1:n, arm = rep(c("a", "b", "c"), c(24, 50, 16)), size = rep(c("long", "short"), n / 2),
  before = rnorm(n), region = sample(c("north", "south", "west"), n, TRUE)
)
people <- keep(within(people, {
  m <- 0.8 * (arm == "a") + rnorm(n)
  y <- 0.5 * m + 0.6 * before + rnorm(n) * ifelse(arm == "a", 2, 1)
  yes <- rbinom(n, 1, plogis(before + 0.5 * (arm == "a")))
  colour <- sample(c("red", "green", "blue"), n, TRUE)
}), "people")

repeated <- expand.grid(item = 1:4, style = c("x", "y"), person = 1:30, stringsAsFactors = FALSE)
repeated <- keep(within(repeated, {
  arm <- ifelse(person <= 11, "a", "b")
  order <- 1 + (person + (style == "x")) %% 2
  item <- 1 + (item + person + 2 * order) %% 9
  m <- rnorm(30)[person] + 0.7 * (style == "x") + rnorm(240)
  y <- rnorm(30)[person] + (0.4 + rnorm(9)[item]) * (style == "x") + 0.4 * m + rnorm(240)
  yes <- as.integer(y > 0.3)
})[-c(3, 20, 21, 100), ], "repeated")

picks <- expand.grid(position = 1:3, choice_set = 1:2, person = 1:50)
picks$recommender <- as.vector(replicate(100, sample(c("a", "b", "c"))))
utility <- 0.6 * (picks$recommender == "a") + 0.5 * (picks$position == 1) - log(rexp(300))
picks$value <- as.integer(utility == ave(utility, picks$person, picks$choice_set, FUN = max))
picks <- keep(picks, "picks")

traits <- matrix(rnorm(450), 150) %*% chol(matrix(c(1, .5, .2, .5, 1, -.3, .2, -.3, 1), 3))
items <- traits[, rep(1:3, c(4, 3, 2))] %*% diag(runif(9, 0.8, 1.4)) + rnorm(1350)
colnames(items) <- c(paste0("q", 1:4), paste0("t", 1:3), paste0("e", 1:2))
items <- keep(as.data.frame(pmin(pmax(round(items + 4), 1), 7)), "items")

out <- list()
figures <- function(estimate, se, df) {
  list(estimate = estimate, se = se, df = df, p = 2 * pt(-abs(estimate / se), df),
       ci_low = estimate - qt(0.975, df) * se, ci_high = estimate + qt(0.975, df) * se)
}
of_t_test <- function(test) {
  list(se = test$stderr, df = unname(test$parameter), p = test$p.value,
       ci_low = test$conf.int[1], ci_high = test$conf.int[2],
       estimate = unname(test$statistic) * test$stderr)
}
# No package has Bell and McCaffrey's degrees of freedom by stratum, so they are written out here
# with whole matrices. With one stratum, they are held to clubSandwich's below.
stratified_df <- function(model, contrast, cluster, stratum) {
  X <- model.matrix(model)
  bread <- solve(crossprod(X))
  M <- diag(nrow(X)) - X %*% bread %*% t(X)
  w <- X %*% bread %*% contrast
  A <- sapply(unique(cluster), function(id) {
    own <- cluster == id
    e <- eigen(M[own, own, drop = FALSE], symmetric = TRUE)
    replace(numeric(nrow(X)), own, e$vectors %*% (crossprod(e$vectors, w[own]) / sqrt(e$values)))
  })
  parts <- sapply(split(seq_len(ncol(A)), stratum[!duplicated(cluster)]), function(own) {
    B <- t(A[, own]) %*% M %*% A[, own]
    c(sum(crossprod(A[, own], residuals(model))^2), sum(diag(B))^2 / sum(B^2))
  })
  sum(parts[1, ])^2 / sum(parts[1, ]^2 / parts[2, ])
}
padded <- function(model, contrast) c(contrast, rep(0, length(coef(model)) - length(contrast)))
se_of <- function(V, contrast) sqrt(drop(contrast %*% as.matrix(V) %*% contrast))
club <- function(model, contrast, cluster) {
  found <- linear_contrast(model, "CR2", rbind(padded(model, contrast)), cluster = cluster)
  figures(found$Est, found$SE, found$df)
}
# The weighted least squares that a logit's last step is.
working <- function(model) {
  sd <- sqrt(fitted(model) * (1 - fitted(model)))
  lm(residuals(model, "pearson") ~ 0 + I(model.matrix(model) * sd))
}
exact <- glm.control(1e-14, 100)

# Between people
two <- subset(people, arm != "c")
out$welch <- of_t_test(t.test(y ~ arm, two))
out$greater <- out$welch
out$greater$p <- t.test(y ~ arm, two, alternative = "greater")$p.value
bound <- 0.8 * sqrt(mean(tapply(two$y, two$arm, var)))
out$equivalent <- c(of_t_test(t.test(y ~ arm, two, conf.level = 0.9)), bound = bound)
out$equivalent$p <- max(t.test(y ~ arm, two, mu = -bound, alternative = "greater")$p.value,
                        t.test(y ~ arm, two, mu = bound, alternative = "less")$p.value)
two$cell <- paste(two$arm, two$size)
model <- lm(y ~ 0 + cell + before + region, two)
hc2 <- function(contrast) {
  contrast <- padded(model, contrast)
  figures(sum(contrast * coef(model)), se_of(vcovHC(model, "HC2"), contrast),
          stratified_df(model, contrast, two$person, two$cell))
}
out$adjusted <- hc2(c(1, 1, -1, -1) / 2)
out$interaction <- hc2(c(1, -1, -1, 1))

shares <- function(model, data) {
  difference <- function(b) {
    at <- function(level) {
      data$arm <- factor(level, c("a", "b"))
      mean(plogis(model.matrix(formula(model), data) %*% b))
    }
    at("a") - at("b")
  }
  gradient <- numDeriv::grad(difference, coef(model))
  figures(difference(coef(model)), se_of(vcovHC(model, "HC2"), gradient),
          stratified_df(working(model), gradient, data$person, data$arm))
}
out$binary <- shares(glm(yes ~ arm + before, binomial, two, control = exact), two)
each <- lapply(c("red", "green", "blue"), function(x) t.test((colour == x) ~ arm, two))
clearest <- c("red", "green", "blue")[which.min(sapply(each, `[[`, "p.value"))]
out$choice <- of_t_test(t.test((colour == clearest) ~ arm, two, conf.level = 0.95^(1 / 3)))
out$choice$p <- 1 - (1 - out$choice$p)^3
# Wilson's interval and the score test, with the n - 1 and the t quantile of a robust variance.
share <- mean(people$yes)
wilson <- prop.test(share * (n - 1), n - 1, correct = FALSE,
                    conf.level = 2 * pnorm(qt(0.975, n - 1)) - 1)
out$against_chance <- list(
  estimate = share - 0.5, se = sd(people$yes) / sqrt(n), ci_low = wilson$conf.int[1] - 0.5,
  ci_high = wilson$conf.int[2] - 0.5, p = unname(2 * pt(-sqrt(wilson$statistic), n - 1))
)

# Within people
means <- aggregate(cbind(y, m) ~ style + person + arm + order, repeated, mean)
wide <- merge(subset(means, style == "x"), subset(means, style == "y"), by = c("person", "arm"))
out$paired <- of_t_test(t.test(wide$y.x, wide$y.y, paired = TRUE))
out$mixed <- of_t_test(t.test(y.x - y.y ~ arm, wide))
model <- lm(y ~ 0 + style + m, repeated)
out$clustered <- club(model, c(1, -1), repeated$person)
stopifnot(all.equal(out$clustered$df,
                    stratified_df(model, c(1, -1, 0), repeated$person, rep(1, nrow(repeated)))))
out$order <- club(lm(y ~ 0 + style + order, repeated), c(0, 0, 1), repeated$person)
ways <- lapply(with(repeated, list(person, item, paste(person, item))),
               function(cluster) club(model, c(1, -1), cluster))
v <- sapply(ways, `[[`, "se")^2
stopifnot(v[2] > v[3])
total <- v[1] + v[2] - v[3]
out$per_item <- figures(out$clustered$estimate, sqrt(total),
                        total^2 / sum(v^2 / sapply(ways, `[[`, "df")))
model <- glm(yes ~ 0 + style, binomial, repeated, control = exact)
share <- unname(plogis(coef(model)))
found <- club(working(model), share * (1 - share) * c(1, -1), repeated$person)
out$binary_within <- figures(share[1] - share[2], found$se, found$df)

# Skipped answers: the textbook's tests on the means of people who answered at both levels.
answered <- subset(repeated, !(style == "y" & m < 0))
given <- aggregate(y ~ style + person + arm, answered, mean)
pairs <- merge(subset(given, style == "x"), subset(given, style == "y"), by = c("person", "arm"))
stopifnot(nrow(pairs) < 30)
out$skipped <- c(of_t_test(t.test(pairs$y.x, pairs$y.y, paired = TRUE)), n = nrow(pairs))
out$skipped_mixed <- of_t_test(t.test(y.x - y.y ~ arm, pairs))

# Times. The shortest count as a tenth of a second.
two$seconds <- round(exp(two$y), 1)
stopifnot(any(two$seconds == 0))
logs <- log(pmax(two$seconds, 0.1))
out$time <- of_t_test(t.test(logs ~ arm, two))
out$time_raw <- of_t_test(t.test(seconds ~ arm, two))

# A scale between two lists: the one-sample test against its midpoint, and that test's d.
lean <- items$q1 - 4
out$comparative <- list(standardised = mean(lean) / sd(lean), p = max(
  t.test(lean, mu = -0.2 * sd(lean), alternative = "greater")$p.value,
  t.test(lean, mu = 0.2 * sd(lean), alternative = "less")$p.value
))

# Picks
picks$set <- paste(picks$person, picks$choice_set)
terms <- function(place) {
  cbind(place == 1, pmax(place - 2, 0), picks$recommender == "a", picks$recommender == "b") + 0
}
X <- terms(picks$position)
model <- clogit(value ~ X + strata(set), picks, control = coxph.control(1e-11, 1e-13))
chance <- function(X, b) ave(drop(exp(X %*% b)), picks$set, FUN = proportions)
difference <- function(b) {
  sign <- (picks$recommender == "a") - (picks$recommender == "b")
  mean(sapply(0:2, function(k) sum(sign * chance(terms((picks$position + k) %% 3 + 1), b)))) / 100
}
p <- chance(X, coef(model))
Z <- (X - rowsum(X * p, picks$set)[picks$set, ]) * sqrt(p)
last_step <- lm((picks$value - p) / sqrt(p) ~ 0 + Z)
stopifnot(all.equal(solve(crossprod(Z)), vcov(model), check.attributes = FALSE, tolerance = 1e-6))
found <- club(last_step, numDeriv::grad(difference, coef(model)), picks$person)
out$pick <- figures(difference(coef(model)), found$se, found$df)
for (k in 1:2) {
  found <- club(last_step, diag(4)[k, ], picks$person)
  out[[c("side", "position")[k]]] <- figures(unname(coef(model)[k]), found$se, found$df)
}

# Indirect effects. A bootstrap's interval depends on its draws, so only the estimate is kept.
two$treated <- as.integer(two$arm == "a")
paths <- sem("m ~ a * treated + before \n y ~ treated + b * m + before \n ab := a * b", two)
out$through <- list(estimate = subset(parameterEstimates(paths), label == "ab")$est)
wide <- transform(wide, dm = m.x - m.y, dy = y.x - y.y)
paths <- sem("dm ~ a * 1 \n dy ~ 1 + b * dm \n ab := a * b", wide)
out$through_within <- list(estimate = subset(parameterEstimates(paths), label == "ab")$est)

# Scales
model <- cfa("quality =~ q1 + q2 + q3 + q4 \n trust =~ t1 + t2 + t3 \n ease =~ e1 + e2",
             items, std.lv = TRUE)
solution <- lavInspect(model, "std")
one <- lavInspect(cfa("quality =~ q1 + q2 + q3 + q4", items, std.lv = TRUE), "est")
r <- abs(cor(items))
own <- function(columns) mean(r[columns, columns][upper.tri(diag(length(columns)))])
out$scales <- c(
  setNames(as.list(unclass(fitMeasures(model, c("chisq", "df", "pvalue", "cfi", "tli", "rmsea", "srmr")))),
           c("chi_square", "df", "p", "cfi", "tli", "rmsea", "srmr")),
  list(
    loading = unname(rowSums(solution$lambda)),
    ave = unname(colSums(solution$lambda^2) / c(4, 3, 2)),
    factor_correlation = solution$psi[lower.tri(solution$psi)],
    omega = sum(one$lambda)^2 / (sum(one$lambda)^2 + sum(one$theta)),
    alpha = 4 / 3 * (1 - sum(sapply(items[1:4], var)) / var(rowSums(items[1:4]))),
    correlation = cor(rowMeans(items[1:4]), rowMeans(items[5:7])),
    htmt = mean(r[1:4, 5:7]) / sqrt(own(1:4) * own(5:7))
  )
)
out$holm <- list(p = c(0.04, 0.001, 0.03, 0.6, 0.011))
out$holm$p_holm <- p.adjust(out$holm$p, "holm")
write_json(out, "inference.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
