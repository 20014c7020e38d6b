"""Posts as WordPress hands them out, through its REST API or in its export file."""
