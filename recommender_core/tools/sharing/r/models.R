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
  steepness <- predicted * (1 - predicted) / length(y)
  gradients <- cbind(diag(rowSums(steepness), length(own)), steepness %*% Z)
  added <- for_rare_answers(observed, colSums(cells))
  fitted_cells(h, rows, last$X, last$residuals, rowMeans(predicted), gradients, added)
}

# The number and each covariate have a slope at each combination of the compared levels.
# A trend over rounds is taken within people, so they are centred on each person's mean.
slopes <- function(h, rows, y) {
  cell <- combined(rows, names(h$factors))
  line <- indicators(combined(rows, names(h$compare)))
  x <- rows[[h$slope]]
  sd <- sd_within_cells(h, rows, x)
  group <- if (h$is_trend) person_in_cell(h, rows) else cell
  centred <- function(x) x - ave(x * rows$.weight, group) / ave(rows$.weight, group)
  x <- centred(x)
  X <- cbind(line * x / sd, indicators(cell))
  Z <- covariates_of(h, rows)
  for (k in seq_len(ncol(Z))) X <- cbind(X, line * if (h$is_trend) centred(Z[, k]) else Z[, k])
  root <- sqrt(rows$.weight)
  b <- least_squares(X * root, y * root)
  gradients <- diag(1 / sd, ncol(line), ncol(X))
  added <- 0
  if (h$type != "number") {
    shares <- drop((y * rows$.weight) %*% line) / drop(rows$.weight %*% line)
    added <- for_rare_answers(shares, colSums(line)) * colSums(line) / colSums(line * x^2)
  }
  residuals <- drop(y - X %*% b) * root
  by_line <- drop(gradients %*% b)
  fitted_cells(h, rows, X * root, residuals, by_line, gradients, added, by = names(h$compare))
}

option_factors <- function(h, rows) {
  Filter(function(name) varies(rows[[name]], set_of(rows)), names(h$factors))
}

# The sets that show two or more of the compared options together.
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
  # A share that is low by chance has a small variance too, and would sway an omnibus test.
  compared <- rep(TRUE, length(shares))
  for (name in names(h$compare)) compared <- compared & fit$cells[[name]] %in% h$compare[[name]]
  shortfall <- pmax(mean(shares[compared]) - shares, 0)
  modifyList(fit, list(
    counts = counts, chance = colSums(cells / size / alike) / counts,
    added_in_omnibus = shortfall / colSums(cells) * 2 / (shares * colSums(cells) + 1)
  ))
}
