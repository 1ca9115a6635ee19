"""What users write down: settings and teams."""
