"""The code behind the book. Import from its modules; only the neural ones load torch."""
