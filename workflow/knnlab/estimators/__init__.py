"""The workflow's method as scikit-learn estimators."""
