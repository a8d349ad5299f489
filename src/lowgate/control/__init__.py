"""Flight control under any guidance, learnt or classical: from an acceleration to commands."""
