"""Classical inference: maximum likelihood, confidence sets, and tests between simple hypotheses."""
