"""What a course is made of: its settings, rubrics, stubs and seeded faults."""
