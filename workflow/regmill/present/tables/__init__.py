"""Builds neutral tables. They know no format; regmill.present.formats does."""
