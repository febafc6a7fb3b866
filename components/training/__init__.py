"""SFT and GRPO on TRL. Importing any module here but `settings` imports torch."""
