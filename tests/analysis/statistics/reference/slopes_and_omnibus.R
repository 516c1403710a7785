# Writes one more SIMULATED input (styles.csv), and what R makes of the inputs for slopes and
# omnibus tests (slopes_and_omnibus.json). Run in this folder, after inference.R:
# Rscript slopes_and_omnibus.R
suppressMessages({library(sandwich); library(clubSandwich); library(survival); library(jsonlite)})
set.seed(2)

# 45 people in three arms answer about two of twelve items at each of four styles.
styles <- expand.grid(place = 1:2, style = c("w", "x", "y", "z"), person = 1:45)
styles <- within(styles, {
  arm <- rep(c("a", "b", "c"), c(13, 14, 18))[person]
  item <- as.vector(replicate(45, sample(12, 8)))
  trait <- round(rnorm(45), 3)[person]
  m <- round(rnorm(360), 3)
  of_item <- matrix(rnorm(48), 12)[cbind(item, style)]
  y <- rnorm(45)[person] + 0.3 * (style == "w") * (1 + trait) + (0.3 + rnorm(12)[item] / 2) * m
  y <- round(y + of_item / 2 + rnorm(360) * as.integer(style) / 2, 3)
  rm(of_item)
})
write.csv(styles, "styles.csv", row.names = FALSE, quote = FALSE)
styles <- read.csv("styles.csv")
people <- read.csv("people.csv")
picks <- read.csv("picks.csv")
out <- list()

# What no package has, with whole matrices --------------------------------------------------------

tr <- function(M) sum(diag(M))
power_of <- function(M, power) {
  e <- eigen(M, symmetric = TRUE)
  e$vectors %*% (ifelse(e$values > 1e-10, e$values^power, 0) * t(e$vectors))
}
# Each stratum's part V of the covariance of C b, its mean E if the errors are independent with a
# variance of 1, its degrees of freedom (Pustejovsky and Tipton 2018, equation 13), and the factor
# by which it is too large on average. The sum of the parts is held to clubSandwich's covariance.
parts_of <- function(model, C, type, cluster, stratum = 0 * cluster) {
  X <- model.matrix(model)
  M <- diag(nrow(X)) - X %*% solve(crossprod(X), t(X))
  W <- X %*% solve(crossprod(X), t(C))
  standard <- power_of(crossprod(W) / max(crossprod(W)), -1 / 2)
  parts <- lapply(split(seq_len(nrow(X)), stratum), function(rows) {
    G <- lapply(split(rows, cluster[rows]), function(i) {
      A <- power_of(M[i, i, drop = FALSE], c(CR2 = -1 / 2, CR3 = -1)[[type]])
      M[, i, drop = FALSE] %*% A %*% W[i, , drop = FALSE]
    })
    V <- Reduce(`+`, lapply(G, function(g) tcrossprod(crossprod(g, residuals(model)))))
    E <- Reduce(`+`, lapply(G, crossprod))
    G <- lapply(G, `%*%`, standard)
    spread <- function(P) tr(P %*% P) + tr(P)^2
    total <- sum(sapply(G, function(g) sapply(G, function(h) spread(crossprod(g, h)))))
    mean <- standard %*% E %*% standard
    excess <- tr(mean) / sum((W[rows, ] %*% standard)^2)
    list(V = V, E = E, df = spread(mean) / total, excess = excess)
  })
  packaged <- C %*% as.matrix(vcovCR(model, cluster, type)) %*% t(C)
  stopifnot(all.equal(sum_of(parts, "V"), packaged, check.attributes = FALSE))
  parts
}
sum_of <- function(parts, what) Reduce(`+`, lapply(parts, `[[`, what))
unbiased <- function(parts) {
  lapply(parts, function(part) modifyList(part, lapply(part[c("V", "E")], `/`, part$excess)))
}
# The contrasts C among the coefficients whose names match, padded with zeros for the others.
among <- function(model, pattern, C) {
  full <- matrix(0, nrow(rbind(C)), length(coef(model)))
  full[, grep(pattern, names(coef(model)))] <- C
  full
}
differences <- function(levels) t(contr.helmert(levels))

t_figures <- function(estimate, se, df) {
  list(estimate = estimate, se = se, df = df, p = 2 * pt(-abs(estimate / se), df),
       ci_low = estimate - qt(0.975, df) * se, ci_high = estimate + qt(0.975, df) * se)
}
satterthwaite <- function(total, v, df) total^2 / sum((v^2 / df)[v > 1e-20])
# The error is sandwich's HC3, and the strata's degrees of freedom are combined as Welch's are.
hc3 <- function(model, pattern, weights, stratum) {
  C <- among(model, pattern, weights)
  parts <- parts_of(model, C, "CR3", seq_along(stratum), stratum)
  v <- drop(C %*% vcovHC(model, "HC3") %*% t(C))
  df <- satterthwaite(v, sapply(parts, `[[`, "V"), sapply(parts, `[[`, "df"))
  t_figures(drop(C %*% coef(model)), sqrt(v), df)
}
club <- function(model, pattern, weights, cluster) {
  found <- linear_contrast(model, "CR3", among(model, pattern, weights), cluster = cluster)
  t_figures(found$Est, found$SE, found$df)
}
two_way <- function(model, pattern, weights, data) {
  clusters <- with(data, list(person, item, paste(person, item)))
  ways <- lapply(clusters, club, model = model, pattern = pattern, weights = weights)
  v <- sapply(ways, `[[`, "se")^2
  stopifnot(v[2] > v[3])
  total <- v[1] + v[2] - v[3]
  t_figures(ways[[1]]$estimate, sqrt(total), satterthwaite(total, v, sapply(ways, `[[`, "df")))
}

f_figures <- function(f, q, df) {
  list(F = f, df_effect = q, df = df, p = pf(f, q, df, lower.tail = FALSE))
}
# Johansen (1980) for independent groups; for repeated measures, Krishnamoorthy and Yu (2004).
wald <- function(estimates, parts, kind, V = sum_of(parts, "V")) {
  q <- length(estimates)
  statistic <- drop(t(estimates) %*% solve(V, estimates))
  A <- sum(sapply(parts, function(part) {
    share <- solve(V, part$V)
    (tr(share %*% share) + tr(share)^2) / part$df
  })) / 2
  if (kind == "johansen") {
    return(f_figures(statistic / (q + 2 * A - 6 * A / (q + 2)), q, q * (q + 2) / (3 * A)))
  }
  df <- (q + q^2) / (2 * A)
  f_figures(statistic * (df - q + 1) / (df * q), q, df - q + 1)
}
# Johansen's test, in which one of k strata may borrow variance if it has under 4k - 1 degrees of freedom.
johansen <- function(model, C, type, stratum) {
  parts <- unbiased(parts_of(model, C, type, seq_along(stratum), stratum))
  E <- sum_of(parts, "E")
  V <- sum_of(parts, "V")
  mean <- tr(solve(E, V)) / nrow(C)
  for (part in parts) {
    own <- tr(solve(E, part$V)) / tr(solve(E, part$E))
    raised <- (part$df * own + mean) / (part$df + 1)
    if (round(part$df, 6) < 4 * length(parts) - 1 && raised > own) V <- V + (raised - own) * part$E
  }
  wald(C %*% coef(model), parts, "johansen", V)
}

# R's own tests -----------------------------------------------------------------------------------

welch <- function(y, group) {
  test <- oneway.test(y ~ group)
  f_figures(unname(test$statistic), test$parameter[[1]], test$parameter[[2]])
}
hotelling <- function(Y) {
  test <- anova(lm(Y ~ 1), X = ~1, test = "Hotelling-Lawley")
  f_figures(test$`approx F`[1], test$`num Df`[1], test$`den Df`[1])
}
pairwise <- function(y, group, ...) {
  lower <- function(test) test$p.value[lower.tri(test$p.value, diag = TRUE)]
  list(pairs_p = lower(pairwise.t.test(y, group, "none", pool.sd = FALSE, ...)),
       pairs_p_holm = lower(pairwise.t.test(y, group, "holm", pool.sd = FALSE, ...)))
}
of_pairs <- function(tests) {
  figure <- function(name) unname(sapply(tests, `[[`, name))
  list(pairs_estimate = figure("estimate"), pairs_se = figure("se"), pairs_df = figure("df"),
       pairs_ci_low = figure("ci_low"), pairs_p_holm = p.adjust(figure("p"), "holm"))
}

# Slopes between people ---------------------------------------------------------------------------

model <- lm(y ~ m, people)
out$slope <- c(club(model, "^m", 1, people$person), standardised = cor(people$y, people$m))
stopifnot(all.equal(out$slope[1:6], hc3(model, "^m", 1, 0 * people$person)))
people$cell <- paste(people$arm, people$size)
out$slope_in_cells <- hc3(lm(y ~ cell + m + before + region, people), "^m", 1, people$cell)
two <- subset(people, arm != "c")
model <- lm(y ~ 0 + cell + arm:m + arm:before, two)
sd_within <- function(x) sqrt(mean(tapply(x, two$cell, var)))
out$slopes <- hc3(model, ":m$", c(1, -1), two$cell)
out$slopes$standardised <- out$slopes$estimate * sd_within(two$m) / sd_within(two$y)
each <- list(hc3(model, ":m$", 1:0, two$cell), hc3(model, ":m$", 0:1, two$cell))
out$slopes$slopes_estimate <- sapply(each, `[[`, "estimate")
out$slopes$slopes_ci_low <- sapply(each, `[[`, "ci_low")
out$slopes_two_factors <- hc3(lm(y ~ 0 + cell + cell:m, two), ":m$", c(1, -1, -1, 1), two$cell)
out$slope_of_yes <- club(lm(yes ~ before, people), "before", 1, people$person)
each <- sapply(c("red", "green", "blue"), function(x) {
  unlist(club(lm(colour == x ~ m, people), "^m", 1, people$person)[c("estimate", "se", "p")])
})
out$slope_of_choice <- as.list(each[, which.min(each["p", ])])
out$slope_of_choice$p <- 1 - (1 - out$slope_of_choice$p)^3
logged <- function(x) log(pmax(round(exp(x), 1), 0.1))
out$slope_of_times <- club(lm(logged(y) ~ logged(m), people), "m", 1, people$person)

# Slopes within people ----------------------------------------------------------------------------

wx <- subset(styles, style %in% c("w", "x"))
model <- lm(y ~ 0 + style + m, styles)
out$slope_within <- club(model, "^m", 1, styles$person)
stopifnot(all.equal(out$slope_within$se^2, vcovCL(model, styles$person, "HC3")["m", "m"]))
out$slope_per_item <- two_way(model, "^m", 1, styles)
model <- lm(y ~ 0 + style + style:trait + style:m, wx)
out$slopes_within <- club(model, "trait", c(1, -1), wx$person)
# Values with m < -1 are skipped. Who has both styles counts, and a lone value counts twice.
given <- subset(wx, m >= -1)
given <- subset(given, ave(style == "w", person, FUN = function(w) any(w) & !all(w)))
root <- sqrt(2 / ave(given$y, given$person, given$style, FUN = length))
stopifnot(length(unique(given$person)) < 45, any(root > 1))
X <- model.matrix(~ 0 + style + style:trait, given) * root
model <- lm(I(given$y * root) ~ 0 + X)
out$slopes_skipped <- club(model, "trait", c(1, -1), given$person)
out$slopes_skipped$n <- length(unique(given$person))
picks$m <- people$m[picks$person]
ab <- subset(picks, recommender != "c")
model <- lm(value ~ 0 + recommender + recommender:m, ab)
out$slopes_of_picks <- club(model, ":m$", c(1, -1), ab$person)

# Omnibus tests between people --------------------------------------------------------------------

out$welch_anova <- c(welch(people$y, people$arm), pairwise(people$y, people$arm))
model <- lm(y ~ 0 + arm, people)
stopifnot(all.equal(out$welch_anova[1:4], johansen(model, differences(3), "CR2", people$arm)))
out$omnibus_of_times <- welch(logged(people$y), people$arm)
# Three groups of 30, in which no answer is rare.
third <- people$person %% 3
stopifnot(table(third, people$yes) >= 5, table(third, people$colour) >= 5)
out$omnibus_of_yes <- c(welch(people$yes, third), pairwise(people$yes, third))
each <- lapply(c("red", "green", "blue"), function(x) welch(people$colour == x, third))
out$omnibus_of_choice <- each[[which.min(sapply(each, `[[`, "p"))]]
out$omnibus_of_choice$p <- 1 - (1 - out$omnibus_of_choice$p)^3

model <- lm(y ~ 0 + cell + before + region, people)
C <- among(model, "^cell", differences(3) %x% cbind(1, 1))
out$omnibus_adjusted <- johansen(model, C, "CR2", people$cell)
C <- among(model, "^cell", differences(3) %x% cbind(1, -1))
out$omnibus_two_factors <- johansen(model, C, "CR2", people$cell)
# Seven groups of 8 or 9, by Welch's own formula with the raised variances.
few <- transform(people[1:60, ], arm = factor(person %% 7))
n <- tabulate(few$arm)
v <- tapply(few$y, few$arm, var)
raised <- pmax(v, ((n - 1) * v + weighted.mean(v, 60 - n)) / n)
w <- n / raised
means <- tapply(few$y, few$arm, mean)
A <- sum(((1 - w / sum(w)) * v / raised)^2 / (n - 1))
out$omnibus_small_cells <- f_figures(
  sum(w * (means - weighted.mean(means, w))^2) / 6 / (1 + 2 * 5 / 48 * A), 6, 48 / (3 * A)
)
model <- lm(y ~ 0 + arm + arm:m + arm:before, people)
pairs <- list(c(1, -1, 0), c(1, 0, -1), c(0, 1, -1))
out$omnibus_of_slopes <- c(
  johansen(model, among(model, ":m$", differences(3)), "CR3", people$arm),
  of_pairs(lapply(pairs, hc3, model = model, pattern = ":m$", stratum = people$arm))
)

# Omnibus tests within people ---------------------------------------------------------------------

first <- subset(styles, place == 1)
Y <- matrix(first$y, ncol = 4, byrow = TRUE)
arm <- first$arm[first$style == "w"]
out$hotelling <- c(hotelling(Y), pairwise(first$y, first$style, paired = TRUE))
out$hotelling_of_yes <- hotelling((Y > 0) + 0)
complete <- tapply(first$m >= -1.5, first$person, all)
out$hotelling_skipped <- c(hotelling(Y[complete, ]), n = sum(complete))
out$omnibus_mixed <- welch(Y[, 1] - Y[, 2], arm)
D <- Y %*% t(differences(4))
groups <- lapply(c("a", "b"), function(x) D[arm == x, ])
out$omnibus_mixed_within <- wald(
  colMeans(groups[[1]]) - colMeans(groups[[2]]),
  lapply(groups, function(D) list(V = cov(D) / nrow(D), df = nrow(D) - 1)), "hotelling"
)
htz <- function(model, C, type, cluster) {
  test <- Wald_test(model, C, type, "HTZ", cluster = cluster)
  f_figures(test$Fstat, test$df_num, test$df_denom)
}
model <- lm(y ~ 0 + style + m, styles)
C <- among(model, "^style", differences(4))
out$omnibus_clustered <- htz(model, C, "CR2", styles$person)

# By person and item. The covariance by person is the yardstick, and items count in the directions
# in which they exceed the clustering by both.
ways <- lapply(with(styles, list(person, item, 100 * person + item)), function(cluster) {
  parts_of(model, C, "CR2", cluster)[[1]]
})
e <- eigen((ways[[2]]$V - ways[[3]]$V) %*% solve(ways[[1]]$V))
keep <- e$vectors %*% diag(as.numeric(e$values > 0)) %*% solve(e$vectors)
for (k in 2:3) ways[[k]]$V <- keep %*% ways[[k]]$V %*% t(keep)
stopifnot(any(e$values > 0))
out$omnibus_per_item <- wald(C %*% coef(model), ways, "hotelling",
                             ways[[1]]$V + ways[[2]]$V - ways[[3]]$V)

model <- lm(y ~ 0 + style + style:trait, first)
C <- among(model, "trait", differences(4))
found <- htz(model, C, "CR3", first$person)
excess <- parts_of(model, C, "CR3", first$person)[[1]]$excess
pairs <- combn(4, 2, function(pair) replace(numeric(4), pair, c(1, -1)), simplify = FALSE)
out$omnibus_of_slopes_within <- c(
  f_figures(found$F * excess, found$df_effect, found$df),
  of_pairs(lapply(pairs, club, model = model, pattern = "trait", cluster = first$person))
)

# Picks among three lists, as in inference.R ------------------------------------------------------

picks$set <- paste(picks$person, picks$choice_set)
terms <- function(place) {
  cbind(place == 1, pmax(place - 2, 0), picks$recommender == "a", picks$recommender == "b") + 0
}
X <- terms(picks$position)
model <- clogit(value ~ X + strata(set), picks, control = coxph.control(1e-11, 1e-13))
chance <- function(X, b) ave(drop(exp(X %*% b)), picks$set, FUN = proportions)
shares <- function(b) {
  at <- function(k) tapply(chance(terms((picks$position + k) %% 3 + 1), b), picks$recommender, mean)
  rowMeans(sapply(0:2, at))
}
p <- chance(X, coef(model))
Z <- (X - rowsum(X * p, picks$set)[picks$set, ]) * sqrt(p)
last_step <- lm((picks$value - p) / sqrt(p) ~ 0 + Z)
C <- differences(3)
parts <- parts_of(last_step, C %*% numDeriv::jacobian(shares, coef(model)), "CR2", picks$person)
share <- shares(coef(model))
added <- pmax(1 / 3 - share, 0) / 100 * 2 / (100 * share + 1)
found <- wald(C %*% share, parts, "hotelling", parts[[1]]$V + C %*% diag(added) %*% t(C))
# The degrees of freedom of the covariance stay below the number of people.
df <- min(found$df + 1, 49)
statistic <- found$F * 2 * (found$df + 1) / found$df
out$omnibus_of_picks <- f_figures(statistic * (df - 1) / (2 * df), 2, df - 1)

write_json(out, "slopes_and_omnibus.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
