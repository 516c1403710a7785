# Conclusions -----------------------------------------------------------------------------------

sidak <- function(p, among) -expm1(among * log1p(-p))

# `unit` is what `smallest_effect` counts in; `among`, how many estimates competed.
conclude <- function(h, estimate, unit = 1, among = 1) {
  beyond <- estimate$beyond
  tail <- if (h$expect == "equivalent") ALPHA else (1 - (1 - ALPHA)^(1 / among)) / 2
  p <- switch(h$expect,
    greater = beyond(0, 1),
    less = beyond(0, -1),
    equivalent = max(beyond(-h$smallest_effect * unit, 1), beyond(h$smallest_effect * unit, -1)),
    different = sidak(min(1, 2 * beyond(0, 1), 2 * beyond(0, -1)), among)
  )
  limits <- estimate$interval(tail)
  list(estimate = estimate$value, se = estimate$se, ci_low = limits[1], ci_high = limits[2],
       df = estimate$df, p = p)
}

# A t-test for two levels or a single slope, and an omnibus test for more levels.
compare_levels <- function(h, fit, unit = 1, among = 1) {
  if (all(lengths(h$compare) == 2)) {
    return(conclude(h, t_estimate(fit, contrast(h$compare, fit)), unit, among))
  }
  found <- omnibus_test(h, fit)
  found$p <- sidak(found$p, among)
  c(found, list(pairs = pairs_after(h, fit, unit)))
}

# One result for shares that add up to 1: that of the option which decides.
# `test` takes an option, and how many compete.
clearest_of <- function(h, options, test) {
  if (length(options) <= 2 || h$expect %in% c("greater", "less")) return(test(options[1], 1))
  results <- lapply(options, test, length(options))
  p <- sapply(results, `[[`, "p")
  results[[if (h$expect == "equivalent") which.max(p) else which.min(p)]]
}

test_values <- function(h, rows, y, unit, chance = 0.5, among = 1) {
  model <- if (length(h$slope)) slopes else if (h$type == "number") linear else logistic
  fit <- model(h, rows, y)
  if (length(h$compare) || length(h$slope)) return(compare_levels(h, fit, unit, among))
  conclude(h, share_estimate(fit, contrast(list(), fit), chance), 1, among)
}

test_picks <- function(h, rows) {
  fit <- conditional_logit(h, rows)
  if (length(h$compare)) return(compare_levels(h, fit))
  factor <- option_factors(h, rows)[1]
  clearest_of(h, intersect(h$factors[[factor]], rows[[factor]]), function(level, among) {
    weights <- proportions((fit$cells[[factor]] == level) + 0)
    conclude(h, share_estimate(fit, weights, sum(weights * fit$chance)), 1, among)
  })
}

test_hypothesis <- function(h, rows) {
  rows <- complete_rows(h, rows)
  if (h$type == "pick") rows <- comparable_sets(h, rows)
  if (h$type == "pick" && length(c(h$through, h$slope))) {
    h$type <- "binary"
    rows <- complete_rows(h, rows)
  }
  y <- if (h$type == "choice") (rows$value == h$options[1]) + 0 else rows$value
  unit <- if (h$type == "number") sd_within_cells(h, rows, y) else 1
  # One answer counts for one list and against the other, which doubles the difference.
  if (h$mirrored) unit <- 2 * unit
  if (length(h$slope)) unit <- unit / sd_within_cells(h, rows, rows[[h$slope]])
  result <- if (length(h$through)) {
    conclude(h, indirect_estimate(h, rows, y), unit)
  } else if (h$type == "pick") {
    test_picks(h, rows)
  } else if (h$type == "choice") {
    clearest_of(h, h$options, function(option, among) {
      test_values(h, rows, (rows$value == option) + 0, unit, 1 / length(h$options), among)
    })
  } else {
    test_values(h, rows, y, unit)
  }
  c(result, n = length(unique(rows$participant)))
}
