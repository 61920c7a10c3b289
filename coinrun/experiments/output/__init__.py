"""The figures and tables of studies and reports."""
