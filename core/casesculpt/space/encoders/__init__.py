"""What turns texts, pictures and vectors into numbers that can be compared."""
