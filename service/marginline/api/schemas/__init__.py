"""The shapes of requests and responses. Workers import these, so they know no web stack."""
