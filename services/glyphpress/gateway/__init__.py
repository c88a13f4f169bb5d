"""The public face of the services: limits and routing, and no design logic."""
