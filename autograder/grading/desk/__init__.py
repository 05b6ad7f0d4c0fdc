"""The marking desk. Its view, which runs in the browser, is in reports/templates/desk/."""
