# Writes rounds.csv and the reference figures for trends over rounds (trends.json).
# Run in this folder: Rscript trends.R
suppressMessages({library(clubSandwich); library(jsonlite)})
set.seed(3)

# 30 people in two arms answer about two of 20 items in each of four rounds, at each of two styles.
rounds <- expand.grid(place = 1:2, round = 1:4, style = c("x", "y"), person = 1:30)
rounds <- within(rounds, {
  arm <- rep(c("a", "b"), c(12, 18))[person]
  item <- as.vector(replicate(30, sample(20, 16)))
  last <- sample(4, 30, TRUE)[person]
  m <- round(rnorm(30)[person] + round / 3 + rnorm(480), 3)
  y <- rnorm(30)[person] + (0.2 * (arm == "a") + rnorm(30)[person] / 3) * round + m / 2
  y <- round(y + rnorm(20)[item] * (round - 2.5) + rnorm(480), 3)
  yes <- as.integer(y > 0.5)
})
write.csv(rounds, "rounds.csv", row.names = FALSE, quote = FALSE)
per_item <- subset(rounds, style == "x")
per_list <- subset(rounds, place == 1)
plain <- subset(per_list, style == "x")

t_figures <- function(estimate, se, df) {
  list(estimate = estimate, se = se, df = df, p = 2 * pt(-abs(estimate / se), df),
       ci_low = estimate - qt(0.975, df) * se, ci_high = estimate + qt(0.975, df) * se)
}
club <- function(model, weights, cluster) {
  C <- rbind(replace(0 * coef(model), names(weights), weights))
  found <- linear_contrast(model, "CR3", C, cluster = cluster)
  t_figures(found$Est, found$SE, found$df)
}
out <- list()

# With every round answered, a trend is the mean of the people's own slopes, and its test is a
# t-test of those. CR3 widens the error of a mean of n by the root of n / (n - 1).
own_slopes <- function(data) sapply(split(data, data$person), \(d) coef(lm(y ~ round, d))[[2]])
cr3 <- function(slopes) var(slopes) / (length(slopes) - 1)
of_mean <- function(slopes) t_figures(mean(slopes), sqrt(cr3(slopes)), length(slopes) - 1)
out$trend <- of_mean(own_slopes(plain))
out$trends_within <- of_mean(own_slopes(plain) - own_slopes(subset(per_list, style == "y")))
by_arm <- lapply(split(plain, plain$arm), own_slopes)
v <- sapply(by_arm, cr3)
df <- sum(v)^2 / sum(v^2 / (lengths(by_arm) - 1))
out$trends_between <- t_figures(mean(by_arm$a) - mean(by_arm$b), sqrt(sum(v)), df)

# With missing rounds, the estimate is that of a model with a term per person.
left <- subset(plain, round <= last & last > 1)
centred <- transform(left, round = round - ave(round, person), m = m - ave(m, person))
out$trend_of_leavers <- club(lm(y ~ round + m, centred), c(round = 1), left$person)
out$trend_of_leavers$estimate <- coef(lm(y ~ round + m + factor(person), left))[["round"]]
out$trend_of_leavers$n <- length(unique(left$person))

model <- lm(yes ~ round, per_item)
clusters <- with(per_item, list(person, item, paste(person, item)))
ways <- lapply(clusters, club, model = model, weights = c(round = 1))
v <- sapply(ways, `[[`, "se")^2
stopifnot(v[2] > v[3])
total <- v[1] + v[2] - v[3]
df <- total^2 / sum(v^2 / sapply(ways, `[[`, "df"))
out$trend_of_yes_per_item <- t_figures(ways[[1]]$estimate, sqrt(total), df)

write_json(out, "trends.json", digits = 12, auto_unbox = TRUE, pretty = TRUE)
