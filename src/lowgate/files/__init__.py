"""Reading and writing files: YAML, validated settings, tensors, atomic writes."""
