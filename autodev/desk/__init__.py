"""Everything that needs the user: questions, cards, gates, proposals and secrets."""
