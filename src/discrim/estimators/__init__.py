"""scikit-learn estimators: thin adapters over the same procedure as `analyze`."""
