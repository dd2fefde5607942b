"""The routes of the web app. Each parses a request, calls an operation and fills a template."""
