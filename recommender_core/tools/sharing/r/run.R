# The run ---------------------------------------------------------------------------------------

set.seed(1)
ESTIMATE <- c("estimate", "se", "ci_low", "ci_high", "p")
FIGURES <- c(ESTIMATE, "F", "df_effect", "df", "n")

# An omnibus test has no estimate, and any other test no F.
figures_of <- function(result, names, prefix = "") {
  figures <- lapply(names, function(name) unname(c(result[[name]], NA_real_)[1]))
  setNames(figures, paste0(prefix, names))
}

results <- pairs <- NULL
for (h in hypotheses) {
  rows <- read.csv(h$file, check.names = FALSE, na.strings = "", fileEncoding = "UTF-8-BOM",
                   colClasses = setNames(rep("character", length(h$texts)), h$texts))
  result <- test_hypothesis(h, with_logged_times(h, rows))
  raw <- if (length(h$times)) test_hypothesis(h, rows)
  figures <- c(figures_of(result, FIGURES), figures_of(raw, ESTIMATE, "raw_"))
  results <- rbind(results, data.frame(name = h$name, figures))
  pairs <- rbind(pairs, result[["pairs"]])
}
# A hypothesis that these data cannot test still counts in Holm's correction.
results$p_holm <- p.adjust(c(results$p, rep(1, length(untestable))), "holm")[seq_along(results$p)]
write.csv(results, "hypotheses_from_r.csv", row.names = FALSE)
print(results, digits = 4)
if (length(pairs)) {
  write.csv(pairs, "pairs_from_r.csv", row.names = FALSE, fileEncoding = "UTF-8")
  print(pairs, digits = 4, row.names = FALSE)
}

# Stops unless these rows of `ours` have the figures that the report's table has.
check <- function(ours, file, columns, compared = TRUE) {
  reported <- read.csv(file, fileEncoding = "UTF-8-BOM", na.strings = "",
                       colClasses = c(name = "character"))
  reported <- reported[reported$name %in% ours$name, ]
  if (!identical(reported$name, ours$name)) stop("The rows differ from ", file, ".")
  for (column in columns) {
    given <- compared & !is.na(reported[[column]])
    x <- ours[given, column]
    y <- reported[given, column]
    if (!isTRUE(all(x == y | abs(x - y) <= 1e-5 * pmax(1, abs(x))))) {
      stop("The column ", column, " differs from ", file, ".")
    }
  }
}

# A bootstrap's draws differ, so only its estimate is compared.
drawn <- sapply(hypotheses, function(h) length(h$through) > 0)
check(results, "tables/hypotheses.csv", c("n", "estimate", "raw_estimate"))
others <- c(FIGURES, paste0("raw_", ESTIMATE), if (!any(drawn)) "p_holm")
check(results, "tables/hypotheses.csv", others, !drawn)
cat("These are the figures of tables/hypotheses.csv.\n")
if (length(pairs)) {
  check(pairs, "tables/hypothesis_pairs.csv", c(ESTIMATE, "df", "p_holm"))
  cat("These are the figures of tables/hypothesis_pairs.csv.\n")
}
