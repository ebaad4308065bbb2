"""Matrix to model: the solvers, their certificate, metrics and tuning."""
