"""Reads a document as its audience does: slides with titles, sentences, and tables with rows and columns."""
