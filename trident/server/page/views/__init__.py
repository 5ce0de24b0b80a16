"""Each view takes a `Visit`, runs operations as the owner, and renders a template."""
