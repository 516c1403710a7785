# Estimates: each has a one-sided test, and the interval that inverts it ------------------------

# First level minus second; with two factors, the difference of those differences.
contrast <- function(compare, fit) {
  signs <- rep(1, length(fit$means))
  for (name in names(compare)) {
    level <- fit$cells[[name]]
    signs <- signs * ((level == compare[[name]][1]) - (level == compare[[name]][2]))
  }
  signs * 2^length(compare) / sum(signs != 0)
}

spread_of <- function(fit, weights) {
  found <- variance_of(fit, drop(weights %*% fit$gradients))
  list(variance = found[[1]], df = min(found[[2]], max(1, length(unique(fit$person)) - 1)))
}

t_estimate <- function(fit, weights) {
  spread <- spread_of(fit, weights)
  value <- sum(weights * fit$means)
  se <- sqrt(spread$variance + sum(weights^2 * fit$added))
  if (spread$variance <= 1e-10 * se^2) spread$df <- max(1, length(unique(fit$person)) - 1)
  list(
    value = value, se = se, df = spread$df,
    beyond = function(bound, side) pt(-side * (value - bound) / se, spread$df),
    interval = function(tail) value + c(-1, 1) * qt(1 - tail, spread$df) * se
  )
}

# A share against chance: the score test and Wilson's interval, modified to use t and the sample
# size that the robust variance implies.
share_estimate <- function(fit, weights, chance) {
  spread <- spread_of(fit, weights)
  share <- min(max(sum(weights * fit$means), 0), 1)
  size <- min(length(unique(fit$person)), 1 / sum(weights^2 / fit$counts))
  if (spread$variance > 1e-14) size <- share * (1 - share) / spread$variance
  list(
    value = share - chance, se = sqrt(spread$variance), df = spread$df,
    beyond = function(bound, side) {
      null <- min(max(chance + bound, 1e-12), 1 - 1e-12)
      pt(-side * (share - chance - bound) / sqrt(null * (1 - null) / size), spread$df)
    },
    interval = function(tail) {
      pull <- qt(1 - tail, spread$df)^2 / size
      reach <- sqrt(pull * share * (1 - share) + pull^2 / 4)
      pmin(pmax((share + pull / 2 + c(-1, 1) * reach) / (1 + pull), 0), 1) - chance
    }
  )
}

# A percentile bootstrap of people within their cells, with tails widened from the normal to t.
indirect_estimate <- function(h, rows, y, draws = 4999) {
  # Standardised, since a mediator such as a year is nearly a multiple of the constant.
  mediator <- drop(scale(as_numbers(rows[[h$through]])))
  first <- linear(h, rows, mediator)
  weights <- contrast(h$compare, first)
  root <- sqrt(rows$.weight)
  second <- cbind(first$X / root, mediator, y)
  by_person <- function(x) ave(x, rows$participant, FUN = sum)
  means <- apply(second * rows$.weight, 2, by_person) / by_person(rows$.weight)
  if (any(sapply(rows[names(h$compare)], varies, rows$participant))) {
    second <- second - means
  } else {
    second[, "mediator"] <- means[, "mediator"]
  }
  second <- second * root
  mediator <- mediator * root
  product <- function(times) {
    root <- sqrt(times[rows$participant])
    a <- least_squares(first$X * root, mediator * root)[seq_along(weights)]
    b <- least_squares(second[, -ncol(second)] * root, second[, ncol(second)] * root)
    sum(a * weights) * b[[length(b)]]
  }
  strata <- unname(lapply(split(rows$participant, first$stratum), unique))
  resample <- function(people) {
    n <- length(people)
    setNames(tabulate(sample.int(n, n - 1, TRUE), n) * n / (n - 1), people)
  }
  drawn <- sort(replicate(draws, product(unlist(lapply(strata, resample)))))
  df <- t_estimate(first, weights)$df
  p_of <- function(contrary) pt(qnorm((contrary + 1) / (draws + 1)), df)
  list(
    value = product(setNames(rep(1, length(unlist(strata))), unlist(strata))), se = sd(drawn),
    df = df,
    beyond = function(bound, side) p_of(sum(side * (drawn - bound) <= 0)),
    interval = function(tail) {
      outside <- sum(p_of(seq_len(draws %/% 2) - 1) < tail)
      if (outside) drawn[c(outside, draws + 1 - outside)] else c(-Inf, Inf)
    }
  )
}
