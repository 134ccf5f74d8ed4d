"""scikit-learn estimators: fit, transform, save and load."""
