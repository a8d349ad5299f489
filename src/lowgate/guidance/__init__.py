"""Classical guidance laws, users' own, and their gains."""
