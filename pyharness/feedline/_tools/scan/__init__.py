"""`feedline scan`: what is wrong with a data set's files."""
