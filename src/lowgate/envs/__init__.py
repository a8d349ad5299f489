"""lowgate's scenarios as Gymnasium environments."""
