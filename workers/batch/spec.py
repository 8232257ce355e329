"""What a batch does to each query. It is fixed at the start, so that every worker gives the same answer."""

from contextlib import suppress

from pydantic import BaseModel, ConfigDict, Field

from middleware.cluster import ClusterError, Session
from middleware.cluster.targets import Targets
from middleware.dsl import Search, Skip
from middleware.settings import Matching, Method, MethodName, Profile, Settings, UserError

DEFAULT_RATE = 2000.0
DEFAULT_PATIENCE = 3600.0
MIN_RATE, MAX_DEPTH = 0.1, 10_000


class Pace(BaseModel):
    """How hard a batch may press. It has no bearing on the results."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    rate: float = Field(default=DEFAULT_RATE, ge=MIN_RATE)
    """Queries a second, over all workers."""
    patience: float = Field(default=DEFAULT_PATIENCE, ge=0)
    """Seconds that a fault may last before the batch stops."""


class Spec(BaseModel):
    model_config = ConfigDict(frozen=True)

    upstream: tuple[str, ...]
    index: str
    profile: Profile
    """With its `method` and `matching` filled in."""
    semantic: dict[str, object]
    """What decides the embeddings. A worker only compares it: it never loads a model that a job names."""
    depth: int = Field(default=0, ge=0, le=MAX_DEPTH)
    """How many results to fetch for each query, for a TREC run."""

    def with_choices(self, method: MethodName | None, matching: Matching | None) -> "Spec":
        """The profile's tuning is for its own method, and doesn't carry over to another."""
        changes: dict[str, object] = {"matching": matching} if matching else {}
        if method and method != self.profile.method:
            changes |= {"method": method, "tuning": Method()}
        return self.model_copy(update={"profile": self.profile.model_copy(update=changes)})

    def applied_to(self, settings: Settings) -> Settings:
        names = ("*" if name == "_all" else name for name in self.index.split(","))
        return settings.model_copy(update={"profiles": dict.fromkeys(names, self.profile)})


async def make_spec(settings: Settings, session: Session, index: str, depth: int = 0) -> Spec:
    """Asks the cluster as the submitter, so that a wrong name or password is refused at once."""
    profile = await enrolled_profile(Targets(settings), session, index)
    chosen = {"method": profile.method or settings.method, "matching": profile.matching or settings.matching}
    profile = profile.model_copy(update=chosen)
    return Spec(
        upstream=settings.upstream, index=index, profile=profile, semantic=semantic_of(settings), depth=depth
    )


def semantic_of(settings: Settings) -> dict[str, object]:
    names = {name for name in Settings.model_fields if name.startswith("semantic_")} - {"semantic_documents"}
    return settings.model_dump(mode="json", include=names)


async def enrolled_profile(targets: Targets, session: Session, index: str) -> Profile:
    search = Search(index, {}, {})
    try:
        targets.likely_profiles(search)
        return (await targets.resolve(search, session)).profile
    except ClusterError as error:
        raise UserError(f"cannot read {index}: {error}") from error
    except Skip as skip:
        raise UserError(f"{index} can't be expanded ({skip.reason}); bordex check says more") from skip


async def cluster_uuid(session: Session) -> str:
    """Tells that two URLs are one cluster. Empty if this caller may not ask."""
    with suppress(ClusterError, ValueError, LookupError, TypeError):
        return str((await session.call("GET", "/"))["cluster_uuid"]).removeprefix("_na_")
    return ""
