"""A job as its submitter and the workers see it."""

import re
from datetime import UTC, datetime
from typing import Literal, NamedTuple

import msgspec
from pydantic import BaseModel

from middleware.cluster import Caller
from middleware.settings import UserError
from workers.batch.sealing import Seal, WrongKey
from workers.batch.spec import Pace, Spec
from workers.batch.store import FULL, Store

State = Literal["receiving", "running", "done", "stopped", "cancelled"]

# A running job that no worker has greeted for this long says why.
SECONDS_UNSEEN = 3
NO_WORKER = "no worker is running: start bordex worker"


class NoSuchJob(UserError):
    def __init__(self, job: str) -> None:
        super().__init__(
            f"there is no job {job[:40]!r} for these credentials: it is another user's, was fetched or "
            "deleted, has expired, or Redis lost its data"
        )


class Job(msgspec.Struct, frozen=True):
    id: str
    state: State
    reason: str | None
    """Why it has stopped or, while it is running, why no worker is on it."""
    index: str
    lines: int
    done: int
    expanded: int
    skipped: int
    errors: int
    attached: bool
    """Whether a `bordex batch` command takes the results as they come."""
    bytes: int
    created: datetime
    expires: datetime


class Order(BaseModel):
    """The sealed part of a job."""

    spec: Spec
    pace: Pace
    cluster_uuid: str


class _Fields(msgspec.Struct):
    now: float
    expires: float
    state: State
    reason: str
    created: float
    changed: float
    attached: bool
    lines: int
    chunks: int
    expanded: int = 0
    skipped: int = 0
    error: int = 0
    bytes: int = 0
    seen: float = 0
    declined: str = ""
    declined_at: float = 0


class Opened(NamedTuple):
    job: Job
    order: Order
    chunks: int
    seal: Seal


async def open_job(store: Store, id: str, caller: Caller) -> Opened:
    """Raises `NoSuchJob` unless it was submitted with exactly this caller's credential, or both have none."""
    names = _Fields.__struct_fields__
    values = re.fullmatch("[0-9a-f]{16}", id) and await store.run("describe", id, *names[2:], "salt", "order")
    if not values:
        raise NoSuchJob(id)
    *texts, salt, sealed = values
    seal = await Seal.of(caller, salt, id)
    try:
        order = Order.model_validate_json(seal.open("order", sealed))
    except WrongKey:
        raise NoSuchJob(id) from None
    except ValueError:
        raise UserError(f"the job {id} was submitted by another release of Bordex") from None
    given = {name: text.decode() for name, text in zip(names, texts, strict=True) if text is not None}
    fields = msgspec.convert(given, _Fields, strict=False)
    job = _job(id, order, fields)
    if job.reason == NO_WORKER and await store.room() <= 0:  # then the workers can't even greet it
        job = msgspec.structs.replace(job, reason=FULL)
    return Opened(job, order, fields.chunks, seal)


def _job(id: str, order: Order, fields: _Fields) -> Job:
    reason, lately = fields.reason, fields.now - SECONDS_UNSEEN
    if fields.state == "running" and max(fields.seen, fields.changed) < lately:
        reason = fields.declined if fields.declined_at > lately else NO_WORKER
    return Job(
        id=id,
        state=fields.state,
        reason=reason or None,
        index=order.spec.index,
        lines=fields.lines,
        done=fields.expanded + fields.skipped + fields.error,
        expanded=fields.expanded,
        skipped=fields.skipped,
        errors=fields.error,
        attached=fields.attached,
        bytes=fields.bytes,
        created=datetime.fromtimestamp(int(fields.created), UTC),
        expires=datetime.fromtimestamp(int(fields.expires), UTC),
    )
