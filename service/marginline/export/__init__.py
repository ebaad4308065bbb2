"""A model as a program that runs elsewhere: an ONNX graph, or an SQL query.

`parts` says once how each part of a model is computed, in the terms of `operations`, which
`onnx_graph` and `sql_query` each implement. Import a format's own module, as both load libraries.
"""
