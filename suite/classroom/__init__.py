"""The lessons: their notebooks, the checks of their exercises, and grading."""
