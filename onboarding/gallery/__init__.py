"""Ready-made routines. A template is one YAML file in `templates`, named for its id."""
