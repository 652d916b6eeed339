"""Select, fit, validate: the one sequence that analyses, folds and estimators run."""
