"""The summary graph, from messages up to weeks."""
