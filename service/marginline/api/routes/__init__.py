"""One module a resource. A route reads the request and chooses where its work runs."""
