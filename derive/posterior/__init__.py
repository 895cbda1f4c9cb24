"""The joint law, the evidence, the posterior and the predictive."""
