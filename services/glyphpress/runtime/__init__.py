"""What every service stands on: settings, errors, metrics, workers and the seams."""
