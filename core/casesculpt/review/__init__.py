"""Finding wrong labels, copies that disagree and stray cases; and handing the corrected table back."""
