# Writes tables.RData and table.rds, which test_r_files.py reads.
d <- data.frame(
  whole = c(1L, NA, 3L), size = c(0.5, NA, NaN), word = c("é", "NA", NA), row.names = c("a", "b", "c"),
  band = factor(c("low", "high", NA), c("low", "high")), truth = c(TRUE, NA, FALSE), n = 1:3,
  day = as.Date(c("2020-01-31", NA, "1950-01-01")),
  moment = as.POSIXct(c("2021-01-01 00:30", NA, NA), tz = "Europe/Paris"),
  took = as.difftime(c(1, 2, NA), units = "mins")
)
attr(d$size, "label") <- "Size"
d$owns <- structure(c(1, 2, 1), labels = c(yes = 1, no = 2), class = c("haven_labelled", "vctrs_vctr", "double"))
series <- ts(cbind(a = 1:3, b = c(2.5, 3, 4)), start = c(1980, 4), frequency = 4)
nested <- data.frame(x = 1:2)
nested$m <- matrix(1:4, 2)
helper <- function(x) x
saveRDS(d, "table.rds")
save(series, nested, helper, file = "tables.RData", compress = "xz")
