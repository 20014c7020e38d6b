"""The Python API: a function for each command. `rubrika/__init__.pyi` lists the public names."""
