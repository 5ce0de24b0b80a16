"""What agents and people can do with memory, each defined once for every interface."""
