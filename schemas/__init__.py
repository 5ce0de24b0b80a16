"""pandera schemas, checked at each stage boundary. They are the data dictionary."""
