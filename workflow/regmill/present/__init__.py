"""What people read: numbers, tables, figures, sentences, documents and the report."""
