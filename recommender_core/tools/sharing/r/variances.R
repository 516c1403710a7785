# The tests behind tables/hypotheses.csv, in base R.
#
# Every model has one term per cell and a common slope per covariate. Errors are CR2 (HC2 where a
# person has one row), with Bell and McCaffrey's degrees of freedom inside each between-subjects
# cell and Welch's across them. Answers about items are clustered by person and by item.
# Comparisons within people use complete pairs, and times are tested as logarithms. Slopes come
# from linear models with CR3 (HC3) errors. Three or more levels get an omnibus F and its pairs.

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

# Multiplies each cluster's weights by (I - H)^-exponent, which is 1/2 for CR2 and 1 for CR3.
adjusted <- function(Q, weights, cluster, exponent) {
  weights <- cbind(weights)
  stretch <- function(leverage) (1 - leverage > 1e-10) / pmax(1 - leverage, 1e-10)^exponent
  alone <- !cluster %in% cluster[duplicated(cluster)]
  weights[alone, ] <- weights[alone, ] * stretch(rowSums(Q^2))[alone]
  for (rows in split(which(!alone), cluster[!alone])) {
    s <- svd(Q[rows, , drop = FALSE])
    own <- weights[rows, , drop = FALSE]
    weights[rows, ] <- own + s$u %*% ((stretch(s$d^2) - 1) * crossprod(s$u, own))
  }
  weights
}

clustered <- function(fit, Q, weights, cluster, stratum = rep(1, length(cluster))) {
  weights <- drop(adjusted(Q, weights, cluster, fit$exponent))
  parts <- sapply(split(seq_along(cluster), stratum), function(rows) {
    total <- function(x) rowsum(x, cluster[rows])
    projected <- total(Q[rows, , drop = FALSE] * weights[rows])
    explained <- rowSums(projected^2)
    own <- total(weights[rows]^2) - explained
    squares <- sum(own^2) + sum(crossprod(projected)^2) - sum(explained^2)
    df <- if (squares > 0) max(1, sum(own)^2 / squares) else 1
    c(sum(total(weights[rows] * fit$residuals[rows])^2), df)
  })
  satterthwaite(sum(parts[1, ]), parts[1, ], parts[2, ])
}

variance_of <- function(fit, gradient) {
  W <- whitener(fit$X)
  if (!ncol(W)) return(c(variance = 0, df = Inf)) # Everybody gave the same answer.
  Q <- fit$X %*% W
  weights <- drop(Q %*% crossprod(W, gradient))
  people <- clustered(fit, Q, weights, fit$person, fit$stratum)
  if (length(unique(fit$item)) < 2) return(people)
  items <- clustered(fit, Q, weights, fit$item)
  pairs <- clustered(fit, Q, weights, paste(fit$person, fit$item))
  if (items[[1]] - pairs[[1]] <= 1e-10 * people[[1]]) return(people)
  ways <- rbind(people, items, pairs)
  satterthwaite(sum(c(1, 1, -1) * ways[, 1]), ways[, 1], ways[, 2])
}
