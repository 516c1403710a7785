# The rows of a hypothesis ----------------------------------------------------------------------

combined <- function(rows, factors) {
  if (length(factors)) do.call(paste, unname(rows[factors])) else rep("all", nrow(rows))
}
varies <- function(values, group) any(tapply(values, group, function(x) length(unique(x))) > 1)
indicators <- function(x) outer(x, unique(x), "==") + 0
as_numbers <- function(x) {
  if (is.numeric(x)) cbind(x) else outer(x, sort(unique(x), method = "radix")[-1], "==") + 0
}

person_in_cell <- function(h, rows) paste(rows$participant, combined(rows, names(h$factors)))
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
  # Of three or more levels, a person may have met only some.
  levels_met <- Reduce(`+`, lapply(unique(level), function(x) any_in(person, keep & level == x)))
  keep & levels_met >= 2^length(paired)
}

# `.weight` lets a person's values in a cell also stand for those that they lack there.
complete_rows <- function(h, rows) {
  levels <- if (h$type == "pick") h$factors else modifyList(h$factors, h$compare)
  for (name in names(levels)) rows <- rows[rows[[name]] %in% levels[[name]], ]
  complete <- complete.cases(rows[c("value", h$covariates, h$through, h$slope)])
  if (h$type == "choice") complete <- complete & rows$value %in% h$options
  if (h$type == "pick") complete <- complete & per_set(complete & rows$value %in% 1, rows) == 1
  own <- person_in_cell(h, rows)
  if (h$is_trend) {
    rounds <- ave(ifelse(complete, rows[[h$slope]], NA), own, FUN = function(x) length(table(x)))
    complete <- complete & rounds > 1
  }
  keep <- in_complete_pairs(h, rows, complete)
  rows$.weight <- 1 / ave(keep + 0, own)
  rows[keep, ]
}

covariates_of <- function(h, rows) {
  Z <- do.call(cbind, c(list(matrix(0, nrow(rows), 0)), lapply(rows[h$covariates], as_numbers)))
  scale(Z[, apply(Z, 2, sd) > 0, drop = FALSE])
}

sd_within_cells <- function(h, rows, x) sqrt(mean(tapply(x, combined(rows, names(h$factors)), var)))

# `means` has a figure for each combination of the factors `by`.
fitted_cells <- function(h, rows, X, residuals, means, gradients, added = 0,
                         by = names(h$factors)) {
  factors <- names(h$factors)
  between <- Filter(function(name) !varies(rows[[name]], rows$participant), factors)
  list(
    cells = rows[!duplicated(combined(rows, by)), by, drop = FALSE],
    within = setdiff(factors, between), exponent = if (length(h$slope)) 1 else 1 / 2,
    means = means, gradients = gradients, added = added, X = X, residuals = residuals,
    person = rows$participant, stratum = combined(rows, between),
    item = if (h$type != "pick") rows[["item"]],
    counts = colSums(indicators(combined(rows, by))), added_in_omnibus = 0
  )
}
