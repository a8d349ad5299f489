"""Failures too rare for plain Monte Carlo. Only `flights` knows of landers."""
