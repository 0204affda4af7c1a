"""Who may enter the console: users, their logins, and the check on every request."""
