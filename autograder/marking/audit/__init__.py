"""Tests for a course's tests. Each check gives findings: sentences that name a place, a fault and a fix."""
