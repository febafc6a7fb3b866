"""Results as people read them: intervals, tables and plots."""
