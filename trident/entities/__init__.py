"""People, organisations, projects and tools, and how they relate."""
