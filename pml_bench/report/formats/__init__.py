"""One module for each form that a table is written in; each escapes users' text its own way."""
