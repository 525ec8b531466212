"""The outside world: photos, vector files, ground truth and downloads."""
