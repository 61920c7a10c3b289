"""What users subclass, and what the trainer hands to their code."""
