# The tests behind tables/hypotheses.csv, in base R.
#
# Every model has one term per cell and a common slope per covariate. Errors are CR2 (HC2 where a
# person has one row), with Bell and McCaffrey's degrees of freedom inside each between-subjects
# cell and Welch's across them. Answers about items are clustered by person and by item.
# Comparisons within people use complete pairs, and times are tested as logarithms.

ALPHA <- 0.05

# Robust variances ------------------------------------------------------------------------------

# W such that W %*% t(W) is the pseudo-inverse of t(X) %*% X.
whitener <- function(X) {
  e <- eigen(crossprod(X), symmetric = TRUE)
  kept <- e$values > 1e-10 * max(e$values[1], 1)
  # This divides each column by its root. sweep() would make a bootstrap much slower.
  e$vectors[, kept, drop = FALSE] / rep(sqrt(e$values[kept]), each = ncol(X))
}

least_squares <- function(X, y) drop(tcrossprod(whitener(X)) %*% crossprod(X, y))

satterthwaite <- function(total, variances, dfs) {
  spread <- sum((variances^2 / dfs)[variances > 0])
  c(variance = total, df = if (spread > 0) max(1, total^2 / spread) else Inf)
}

clustered <- function(Q, weights, residuals, cluster, stratum = rep(1, length(cluster))) {
  for (rows in split(seq_along(cluster), cluster)) {
    s <- svd(Q[rows, , drop = FALSE])
    left <- 1 - s$d^2
    stretch <- (left > 1e-10) / sqrt(pmax(left, 1e-10)) - 1
    weights[rows] <- weights[rows] + s$u %*% (stretch * crossprod(s$u, weights[rows]))
  }
  parts <- sapply(split(seq_along(cluster), stratum), function(rows) {
    total <- function(x) rowsum(x, cluster[rows])
    projected <- total(Q[rows, , drop = FALSE] * weights[rows])
    explained <- rowSums(projected^2)
    own <- total(weights[rows]^2) - explained
    squares <- sum(own^2) + sum(crossprod(projected)^2) - sum(explained^2)
    df <- if (squares > 0) max(1, sum(own)^2 / squares) else 1
    c(sum(total(weights[rows] * residuals[rows])^2), df)
  })
  satterthwaite(sum(parts[1, ]), parts[1, ], parts[2, ])
}

variance_of <- function(fit, gradient) {
  W <- whitener(fit$X)
  if (!ncol(W)) return(c(variance = 0, df = Inf)) # Everybody gave the same answer.
  Q <- fit$X %*% W
  weights <- drop(Q %*% crossprod(W, gradient))
  people <- clustered(Q, weights, fit$residuals, fit$person, fit$stratum)
  if (length(unique(fit$item)) < 2) return(people)
  items <- clustered(Q, weights, fit$residuals, fit$item)
  pairs <- clustered(Q, weights, fit$residuals, paste(fit$person, fit$item))
  if (items[[1]] <= pairs[[1]]) return(people)
  ways <- rbind(people, items, pairs)
  satterthwaite(sum(c(1, 1, -1) * ways[, 1]), ways[, 1], ways[, 2])
}

# The rows of a hypothesis ----------------------------------------------------------------------

combined <- function(rows, factors) {
  if (length(factors)) do.call(paste, unname(rows[factors])) else rep("all", nrow(rows))
}
varies <- function(values, group) any(tapply(values, group, function(x) length(unique(x))) > 1)
indicators <- function(x) outer(x, unique(x), "==") + 0
as_numbers <- function(x) {
  if (is.numeric(x)) cbind(x) else outer(x, sort(unique(x), method = "radix")[-1], "==") + 0
}

set_of <- function(rows) paste(rows$participant, rows$choice_set)
per_set <- function(x, rows) ave(x + 0, set_of(rows), FUN = sum)
any_in <- function(group, marked) ave(marked, group, FUN = any)

# 0 has no logarithm, so each time has a least value.
with_logged_times <- function(h, rows) {
  for (name in names(h$times)) rows[[name]] <- log(pmax(rows[[name]], h$times[[name]]))
  rows
}

# A pair is one person's rows at one level of each within factor that is not compared.
in_complete_pairs <- function(h, rows, complete) {
  person <- rows$participant
  within <- Filter(function(name) varies(rows[[name]], person), names(h$factors))
  if (h$type == "pick") within <- setdiff(within, option_factors(h, rows))
  paired <- intersect(within, names(h$compare))
  if (!length(paired)) return(complete)
  pair <- paste(person, combined(rows, setdiff(within, paired)))
  missing <- !complete
  if (h$type == "pick") {
    for (name in paired) missing <- missing & rows[[name]] %in% h$compare[[name]]
    return(complete & !any_in(pair, missing))
  }
  keep <- complete
  item <- rows[["item"]]
  if (length(unique(item)) > 1) keep <- keep & !any_in(paste(pair, item), missing)
  keep <- keep & !any_in(pair, !any_in(paste(person, combined(rows, within)), keep))
  level <- combined(rows, paired)
  for (each in unique(level)) keep <- keep & any_in(person, keep & level == each)
  keep
}

# `.weight` lets a person's values in a cell also stand for those that they lack there.
complete_rows <- function(h, rows) {
  levels <- if (h$type == "pick") h$factors else modifyList(h$factors, h$compare)
  for (name in names(levels)) rows <- rows[rows[[name]] %in% levels[[name]], ]
  complete <- complete.cases(rows[c("value", h$covariates, h$through)])
  if (h$type == "choice") complete <- complete & rows$value %in% h$options
  if (h$type == "pick") complete <- complete & per_set(complete & rows$value %in% 1, rows) == 1
  keep <- in_complete_pairs(h, rows, complete)
  rows$.weight <- 1 / ave(keep + 0, paste(rows$participant, combined(rows, names(h$factors))))
  rows[keep, ]
}

covariates_of <- function(h, rows) {
  Z <- do.call(cbind, c(list(matrix(0, nrow(rows), 0)), lapply(rows[h$covariates], as_numbers)))
  scale(Z[, apply(Z, 2, sd) > 0, drop = FALSE])
}

fitted_cells <- function(h, rows, X, residuals, means, gradients, added = 0) {
  factors <- names(h$factors)
  between <- Filter(function(name) !varies(rows[[name]], rows$participant), factors)
  list(
    cells = rows[!duplicated(combined(rows, factors)), factors, drop = FALSE],
    means = means, gradients = gradients, added = added, X = X, residuals = residuals,
    person = rows$participant, stratum = combined(rows, between),
    item = if (h$type != "pick") rows[["item"]],
    counts = colSums(indicators(combined(rows, factors)))
  )
}

# Models ----------------------------------------------------------------------------------------

linear <- function(h, rows, y) {
  cells <- indicators(combined(rows, names(h$factors)))
  root <- sqrt(rows$.weight)
  X <- cbind(cells, covariates_of(h, rows)) * root
  y <- y * root
  b <- least_squares(X, y)
  gradients <- diag(1, ncol(cells), ncol(X))
  fitted_cells(h, rows, X, drop(y - X %*% b), b[seq_len(ncol(cells))], gradients)
}

# It stops when the probabilities do: in a unanimous cell the coefficient never would.
newton <- function(step, b) {
  previous <- Inf
  for (round in 1:100) {
    now <- step(b)
    if (max(abs(now$p - previous)) < 1e-9) break
    change <- least_squares(now$X, now$residuals)
    b <- b + change / max(1, max(abs(change)) / 3)
    previous <- now$p
  }
  c(now, list(b = b))
}

# A cell with fewer than five of one answer gets the variance that two more of each would give.
for_rare_answers <- function(shares, counts) {
  padded <- (shares * counts + 2) / (counts + 4)
  rare <- pmin(shares, 1 - shares) * counts < 5 - 1e-6
  rare * (padded * (1 - padded) - shares * (1 - shares)) / counts
}

clipped <- function(p) pmin(pmax(p, 1e-13), 1 - 1e-13)

logistic <- function(h, rows, y) {
  cells <- indicators(combined(rows, names(h$factors)))
  Z <- covariates_of(h, rows)
  X <- cbind(cells, Z)
  own <- seq_len(ncol(cells))
  observed <- drop((y * rows$.weight) %*% cells) / drop(rows$.weight %*% cells)
  root <- sqrt(rows$.weight)
  last <- newton(function(b) {
    p <- clipped(plogis(drop(X %*% b)))
    list(p = p, X = X * sqrt(p * (1 - p)) * root, residuals = (y - p) / sqrt(p * (1 - p)) * root)
  }, c(qlogis(clipped(observed)), numeric(ncol(Z))))
  predicted <- plogis(outer(last$b[own], drop(Z %*% last$b[-own]), "+"))
  slopes <- predicted * (1 - predicted) / length(y)
  gradients <- cbind(diag(rowSums(slopes), length(own)), slopes %*% Z)
  added <- for_rare_answers(observed, colSums(cells))
  fitted_cells(h, rows, last$X, last$residuals, rowMeans(predicted), gradients, added)
}

option_factors <- function(h, rows) {
  Filter(function(name) varies(rows[[name]], set_of(rows)), names(h$factors))
}

# The sets that show the compared options together.
comparable_sets <- function(h, rows) {
  rows <- rows[per_set(rep(1, nrow(rows)), rows) > 1, ]
  together <- option_factors(h, rows)
  for (name in names(h$compare)) {
    shows <- sapply(h$compare[[name]], function(level) per_set(rows[[name]] == level, rows) > 0)
    rows <- rows[rowSums(shows) >= if (name %in% together) 2 else 1, ]
  }
  rows
}

# A cell's share is how often one of its options is picked, averaged over the positions.
conditional_logit <- function(h, rows) {
  set <- set_of(rows)
  cell <- combined(rows, names(h$factors))
  cells <- indicators(cell)
  size <- per_set(rep(1, nrow(rows)), rows)
  alike <- ave(size, paste(set, cell), FUN = length)
  place <- ave(rows$position, set, FUN = rank) - 1
  options <- indicators(combined(rows, option_factors(h, rows)))
  Z <- covariates_of(h, rows)
  terms <- cells
  for (k in seq_len(ncol(Z))) {
    terms <- cbind(terms, if (varies(Z[, k], set)) Z[, k] else Z[, k] * options)
  }
  predict_at <- function(b, shift = 0) {
    moved <- (place + shift) %% size
    X <- cbind(moved == 0, pmax(moved - 1, 0), terms)
    utility <- drop(X %*% b)
    odds <- exp(utility - ave(utility, set, FUN = max))
    p <- pmax(odds / per_set(odds, rows), 1e-13)
    list(p = p, centred = X - rowsum(X * p, set)[set, ])
  }
  last <- newton(function(b) {
    at <- predict_at(b)
    list(p = at$p, X = at$centred * sqrt(at$p), residuals = (rows$value - at$p) / sqrt(at$p))
  }, numeric(2 + ncol(terms)))
  counts <- colSums(cells / alike)
  shares <- gradients <- 0
  for (shift in seq_len(max(size)) - 1) {
    at <- predict_at(last$b, shift)
    weight <- at$p * (shift < size) / size / alike
    shares <- shares + drop(weight %*% cells) / counts
    gradients <- gradients + crossprod(cells, at$centred * weight) / counts
  }
  observed <- drop(rows$value %*% cells) / counts
  added <- 2 * for_rare_answers(observed, counts) / (colSums(cells) / counts)^2
  fit <- fitted_cells(h, rows, last$X, last$residuals, shares, gradients, added)
  modifyList(fit, list(counts = counts, chance = colSums(cells / size / alike) / counts))
}

# Estimates: each has a one-sided test, and the interval that inverts it ------------------------

# First level minus second; with two factors, the difference of those differences.
contrast <- function(h, fit) {
  signs <- rep(1, length(fit$means))
  for (name in names(h$compare)) {
    level <- fit$cells[[name]]
    signs <- signs * ((level == h$compare[[name]][1]) - (level == h$compare[[name]][2]))
  }
  signs * 2^length(h$compare) / sum(signs != 0)
}

spread_of <- function(fit, weights) {
  found <- variance_of(fit, drop(weights %*% fit$gradients))
  list(variance = found[[1]], df = min(found[[2]], max(1, length(unique(fit$person)) - 1)))
}

t_estimate <- function(fit, weights) {
  spread <- spread_of(fit, weights)
  value <- sum(weights * fit$means)
  se <- sqrt(spread$variance + sum(weights^2 * fit$added))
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
    value = share - chance, se = sqrt(spread$variance),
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
  weights <- contrast(h, first)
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
    beyond = function(bound, side) p_of(sum(side * (drawn - bound) <= 0)),
    interval = function(tail) {
      outside <- sum(p_of(seq_len(draws %/% 2) - 1) < tail)
      if (outside) drawn[c(outside, draws + 1 - outside)] else c(-Inf, Inf)
    }
  )
}

# Conclusions -----------------------------------------------------------------------------------

# `unit` is what `smallest_effect` counts in; `among`, how many estimates competed (Sidak).
conclude <- function(h, estimate, unit = 1, among = 1) {
  beyond <- estimate$beyond
  tail <- if (h$expect == "equivalent") ALPHA else (1 - (1 - ALPHA)^(1 / among)) / 2
  p <- switch(h$expect,
    greater = beyond(0, 1),
    less = beyond(0, -1),
    equivalent = max(beyond(-h$smallest_effect * unit, 1), beyond(h$smallest_effect * unit, -1)),
    different = -expm1(among * log1p(-min(1, 2 * beyond(0, 1), 2 * beyond(0, -1))))
  )
  limits <- estimate$interval(tail)
  c(estimate = estimate$value, se = estimate$se, ci_low = limits[1], ci_high = limits[2], p = p)
}

# One result for shares that add up to 1: that of the option which decides.
conclude_for_options <- function(h, estimates) {
  if (length(estimates) <= 2 || h$expect %in% c("greater", "less")) {
    return(conclude(h, estimates[[1]]))
  }
  results <- sapply(estimates, conclude, h = h, among = length(estimates))
  results[, if (h$expect == "equivalent") which.max(results["p", ]) else which.min(results["p", ])]
}

shares_of <- function(h, rows, y, chance) {
  fit <- logistic(h, rows, y)
  if (length(h$compare)) return(t_estimate(fit, contrast(h, fit)))
  share_estimate(fit, contrast(h, fit), chance)
}

picks_of <- function(h, rows) {
  fit <- conditional_logit(h, rows)
  if (length(h$compare)) return(conclude(h, t_estimate(fit, contrast(h, fit))))
  factor <- option_factors(h, rows)[1]
  conclude_for_options(h, lapply(intersect(h$factors[[factor]], rows[[factor]]), function(level) {
    weights <- proportions((fit$cells[[factor]] == level) + 0)
    share_estimate(fit, weights, sum(weights * fit$chance))
  }))
}

test_hypothesis <- function(h, rows) {
  rows <- complete_rows(h, rows)
  if (h$type == "pick") rows <- comparable_sets(h, rows)
  if (h$type == "pick" && length(h$through)) {
    h$type <- "binary"
    rows <- complete_rows(h, rows)
  }
  y <- if (h$type == "choice") (rows$value == h$options[1]) + 0 else rows$value
  cell <- combined(rows, names(h$factors))
  unit <- if (h$type == "number") sqrt(mean(tapply(y, cell, var))) else 1
  # One answer counts for one list and against the other, which doubles the difference.
  if (h$mirrored) unit <- 2 * unit
  result <- if (length(h$through)) {
    conclude(h, indirect_estimate(h, rows, y), unit)
  } else if (h$type == "number") {
    fit <- linear(h, rows, y)
    conclude(h, t_estimate(fit, contrast(h, fit)), unit)
  } else if (h$type == "binary") {
    conclude(h, shares_of(h, rows, y, 0.5))
  } else if (h$type == "choice") {
    conclude_for_options(h, lapply(h$options, function(option) {
      shares_of(h, rows, (rows$value == option) + 0, 1 / length(h$options))
    }))
  } else {
    picks_of(h, rows)
  }
  c(result, n = length(unique(rows$participant)))
}
