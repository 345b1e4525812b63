"""A model judged as a whole: its mean, then dependence, then variance, then tails."""
