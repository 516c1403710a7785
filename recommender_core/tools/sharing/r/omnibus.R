# Omnibus tests ---------------------------------------------------------------------------------

trace_of <- function(M) sum(diag(M))

# The degrees of freedom of a Wishart matrix that varies as much (Pustejovsky and Tipton 2018).
# `own` has each cluster's expected part, and `projected` its adjusted weights times the basis.
joint_df <- function(own, projected) {
  spread <- function(M) sum(M * t(M)) + trace_of(M)^2
  shape <- dim(projected[[1]])
  products <- array(tcrossprod(do.call(cbind, lapply(projected, c))), c(shape, shape))
  of_pairs <- sum(products * (products + aperm(products, c(3, 2, 1, 4))))
  total <- sum(sapply(own, spread)) + of_pairs - sum(sapply(lapply(projected, tcrossprod), spread))
  if (total > 0) max(1, spread(Reduce(`+`, own)) / total) else 1
}

# Each stratum's part of the covariance of several estimates, which have a column of weights each.
# `expected` is its mean if all errors have a variance of 1. CR3 is scaled to be unbiased then.
covariance_parts <- function(fit, Q, weights, cluster, stratum = rep(1, length(cluster))) {
  s <- svd(weights)
  plain <- s$u[, s$d^2 >= 1e-10 * s$d[1]^2, drop = FALSE]
  back <- crossprod(plain, weights)
  A <- adjusted(Q, plain, cluster, fit$exponent)
  lapply(split(seq_along(cluster), stratum), function(rows) {
    members <- split(rows, cluster[rows])
    projected <- lapply(members, function(i) crossprod(A[i, , drop = FALSE], Q[i, , drop = FALSE]))
    own <- Map(function(i, P) crossprod(A[i, , drop = FALSE]) - tcrossprod(P), members, projected)
    expected <- Reduce(`+`, own)
    scale <- if (trace_of(expected) > 1e-10) sum(plain[rows, ]^2) / trace_of(expected) else 1
    scores <- rowsum(A[rows, , drop = FALSE] * fit$residuals[rows], cluster[rows]) %*% back
    list(value = scale * crossprod(scores), expected = scale * t(back) %*% expected %*% back,
         df = joint_df(own, projected))
  })
}

# If a small cell's variance is below the mean, it gets one more degree of freedom at that mean.
borrowed_by_small_cells <- function(parts) {
  e <- eigen(Reduce(`+`, lapply(parts, `[[`, "expected")), symmetric = TRUE)
  whole <- e$vectors %*% (ifelse(e$values > 1e-10 * e$values[1], 1 / e$values, 0) * t(e$vectors))
  found <- sapply(parts, function(part) sum(whole * part$value))
  expected <- sapply(parts, function(part) sum(whole * part$expected))
  borrowed <- 0
  enough <- 4 * sum(expected > 1e-6) - 1
  for (k in which(expected > 1e-6 & sapply(parts, `[[`, "df") < enough - 1e-6)) {
    shortfall <- max(0, sum(found) / sum(expected) - found[k] / expected[k])
    borrowed <- borrowed + parts[[k]]$expected * shortfall / (parts[[k]]$df + 1)
  }
  borrowed
}

# Wald's statistic for a contrast per row, and Johansen's A: how roughly its covariance is known.
wald_test <- function(fit, contrasts) {
  added <- contrasts %*% (pmax(fit$added, fit$added_in_omnibus) * t(contrasts))
  W <- whitener(fit$X)
  # If every cell answers with one voice, the model has no weights left.
  Q <- if (ncol(W)) fit$X %*% W else matrix(0, nrow(fit$X), 1)
  weights <- fit$X %*% tcrossprod(W) %*% t(contrasts %*% fit$gradients)
  parts <- covariance_parts(fit, Q, weights, fit$person, fit$stratum)
  total <- Reduce(`+`, lapply(parts, `[[`, "value")) + added + borrowed_by_small_cells(parts)
  if (length(unique(fit$item)) > 1) {
    # Items count only in the directions in which they add variance.
    ways <- lapply(list(fit$item, paste(fit$person, fit$item)), function(cluster) {
      covariance_parts(fit, Q, weights, cluster)[[1]]
    })
    root <- t(chol(total))
    excess <- ways[[1]]$value - ways[[2]]$value
    e <- eigen(solve(root, t(solve(root, excess))), symmetric = TRUE)
    keep <- root %*% tcrossprod(e$vectors[, e$values > 1e-10, drop = FALSE]) %*% solve(root)
    total <- total + keep %*% excess %*% t(keep)
    kept <- function(way) list(value = keep %*% way$value %*% t(keep), df = way$df)
    parts <- c(parts, lapply(ways, kept))
  }
  roughness <- sum(sapply(parts, function(part) {
    share <- solve(total, part$value)
    (sum(share * t(share)) + trace_of(share)^2) / (2 * part$df)
  }))
  least <- nrow(contrasts) * (nrow(contrasts) + 1) / (2 * max(1, length(unique(fit$person)) - 1))
  estimates <- drop(contrasts %*% fit$means)
  list(statistic = sum(estimates * solve(total, estimates)), roughness = max(roughness, least))
}

# All comparisons that take, of each compared factor, one of the pairs that `pairs_of` gives.
comparisons <- function(h, pairs_of) {
  pairs <- lapply(h$compare, pairs_of)
  chosen <- rev(expand.grid(lapply(rev(pairs), seq_along)))
  lapply(seq_len(nrow(chosen)), function(k) Map(`[[`, pairs, unlist(chosen[k, ])))
}

# Hotelling's T-squared if the levels vary within people, and else Johansen's F.
omnibus_test <- function(h, fit) {
  against_first <- comparisons(h, function(levels) lapply(levels[-1], c, levels[1]))
  wald <- wald_test(fit, do.call(rbind, lapply(against_first, contrast, fit)))
  q <- length(against_first)
  A <- wald$roughness
  if (any(lengths(h$compare) > 2 & names(h$compare) %in% fit$within)) {
    df <- q * (q + 1) / (2 * A) - q + 1
    f <- wald$statistic * df / ((df + q - 1) * q)
  } else {
    df <- q * (q + 2) / (3 * A)
    f <- wald$statistic / (q + 2 * A - 6 * A / (q + 2))
  }
  list(F = f, df_effect = q, df = df, p = pf(f, q, df, lower.tail = FALSE))
}

# A pair whose difference does not vary has no p.
pairs_after <- function(h, fit, unit) {
  compared <- comparisons(h, function(levels) combn(levels, 2, simplify = FALSE))
  pairs <- do.call(rbind, lapply(compared, function(pair) {
    found <- conclude(h, t_estimate(fit, contrast(pair, fit)))
    if (found$se <= 1e-9 * unit) found$p <- NA
    comparison <- paste(sapply(pair, paste, collapse = " - "), collapse = " x ")
    data.frame(name = h$name, comparison, found)
  }))
  transform(pairs, p_holm = p.adjust(p, "holm"))
}
