"""`ready:abuse`: open data sets, and comments made up from word lists."""
