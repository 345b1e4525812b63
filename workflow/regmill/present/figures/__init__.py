"""Figures. regmill.present.figures.registry lists them."""
