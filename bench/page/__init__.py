"""What scripts/bench does after building: run the sections, judge them and write the page."""
