"""Which jobs a worker may run, and as whom. It never lends its rights, or sends its credential elsewhere."""

from contextlib import suppress
from typing import NamedTuple

from cachetools import TTLCache

from middleware.cluster import Caller, Cluster
from middleware.settings import Settings, UserError
from workers.batch.spec import cluster_uuid, semantic_of
from workers.batch.status import NoSuchJob, Opened, open_job
from workers.batch.store import Store, Unavailable


class Admitted(NamedTuple):
    opened: Opened
    caller: Caller
    settings: Settings


class Admission:
    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._own_cluster: TTLCache[None, str] = TTLCache(1, 10)

    async def running_jobs(self) -> list[Admitted]:
        """Those that this worker may run. Each of the others is told why not, for its submitter to see."""
        admitted = []
        for id in await self._store.jobs(running=True):
            reason = ""
            try:
                admitted.append(await self._admit(id))
            except Unavailable:
                raise
            except UserError as error:
                reason = str(error)
            await self._store.run("greet", id, reason)
        return admitted

    async def _admit(self, id: str) -> Admitted:
        opened, caller = await self._open(id)
        order, settings = opened.order, self._settings
        if not settings.upstream:
            settings = settings.model_copy(update={"upstream": order.spec.upstream})
        elif not set(settings.upstream) & set(order.spec.upstream) and not (
            order.cluster_uuid and order.cluster_uuid == await self._own_uuid()
        ):
            raise UserError(
                "no worker serves this job's cluster: give the job and a worker the same upstream"
            )
        if order.spec.profile.method == "semantic" and order.spec.semantic != semantic_of(settings):
            raise UserError("no worker has this job's semantic_* settings: start one with them")
        return Admitted(opened, caller, order.spec.applied_to(settings))

    async def _open(self, id: str) -> tuple[Opened, Caller]:
        """The worker's credential is used only if it opens the job, which shows that the submitter has it too."""
        own = [Caller.of(self._settings)] if self._settings.upstream else []
        for caller in (Caller(), *own):
            with suppress(NoSuchJob):
                return await open_job(self._store, id, caller), caller
        raise UserError("no worker has this job's credentials: start one with them, and with its upstream")

    async def _own_uuid(self) -> str:
        if (uuid := self._own_cluster.get(None)) is None:
            cluster = Cluster(self._settings)
            try:
                uuid = self._own_cluster[None] = await cluster_uuid(
                    cluster.session(Caller.of(self._settings))
                )
            finally:
                await cluster.close()
        return uuid
