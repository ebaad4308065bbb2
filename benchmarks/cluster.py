def local(options):
    """x"""


def on_ray(options):
    """x"""
