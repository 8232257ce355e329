"""Celery: the app, the scoring tasks and their client, and batch jobs. `celery -A workers worker` finds the app."""
