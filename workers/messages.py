"""Celery's message protocol 2, as its Redis transport stores it.

Celery's own client blocks, and an event loop can't wait for it. The proxy pushes these onto a queue instead.
"""

import os
from base64 import b64encode

import msgspec


def task_message(task: str, queue: str, *arguments: object) -> bytes:
    identifier = os.urandom(16).hex()
    return msgspec.json.encode(
        {
            "body": b64encode(msgspec.json.encode((arguments, {}, {}))).decode(),
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {
                "lang": "py",
                "task": task,
                "id": identifier,
                "argsrepr": "(...)",
                "kwargsrepr": "{}",
            },
            "properties": {
                "correlation_id": identifier,
                "delivery_tag": identifier,
                "delivery_info": {"exchange": "", "routing_key": queue},
                "body_encoding": "base64",
            },
        }
    )
