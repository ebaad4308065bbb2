"""The HTTP service: schemas, thin routes, guards and error mapping."""
