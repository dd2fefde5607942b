"""Speed, as ratios to peers measured in the same run. Each module but `timing` has a `measure()`."""
