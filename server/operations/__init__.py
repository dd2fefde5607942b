"""What members can do. The API and the web pages both call these."""
