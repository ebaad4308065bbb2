"""Every request and every answer, each defined once."""
