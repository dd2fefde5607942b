"""The Flask app: JSON API, sign-in and web pages."""
