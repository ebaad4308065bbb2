"""What the routes compute: pure functions from a body or a model to the bytes of an answer.

Each runs on the event loop when its input is small, and in a quick worker when it is not.
"""
