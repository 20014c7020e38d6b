"""Articles' labels, and the models that give them."""
