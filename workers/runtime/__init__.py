"""The processes that run trials: Celery, its broker, and what keeps a claim alive."""
