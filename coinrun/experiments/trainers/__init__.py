"""A user's own trainer in a study: what it is given, and the steps and episodes that it takes."""
