"""The learning methods, each a scikit-learn estimator that sees candidate labels only."""
