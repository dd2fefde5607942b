"""Forms, tables and results, arranged for templates."""
