"""The web app: `pages` holds the routes, and `views` arranges what their templates show."""
