"""Named reward terms, which a recipe weights."""
