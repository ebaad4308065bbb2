"""Arrays to multipliers and weights, with a certificate. Knows no table, label or model."""
