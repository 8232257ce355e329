"""From what a search names (indices, aliases, patterns, a point in time) to what is enrolled there."""

import base64
import re
from collections.abc import Awaitable, Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any

from cachetools import TTLCache

from middleware.cluster.errors import ClusterError
from middleware.cluster.items import TextField
from middleware.cluster.replies import Hit
from middleware.cluster.session import Session, path_of
from middleware.dsl import Plan, Search, Skip
from middleware.settings import Profile, Settings, covers
from middleware.store.flights import Flights

SECONDS_KEPT = 10
_serials = count()
_TEXT_TYPES = {"text", "match_only_text", "search_as_you_type", "annotated_text"}
_EXPANSION_PARAMETERS = ("ignore_unavailable", "expand_wildcards", "allow_no_indices")
# In a point in time's id, each index is its name and then its 22-letter UUID, each after its length.
_UUID = re.compile(rb"\x16[A-Za-z0-9_-]{22}")


@dataclass(eq=False)
class Target:
    """What one caller can see behind a name."""

    name: str
    profile: Profile
    indices: tuple[str, ...]
    fields: dict[str, TextField]
    # Who shares statistics with this caller: all who see the same indices, and the fields in all of them.
    corpus: Hashable
    # Who shares term vectors too. Elasticsearch shows a field whole or not at all, so there they all do.
    # OpenSearch can mask a field for some, so there it is only the same identity.
    audience: bytes
    # Equal for two targets only if the same caller sees the same things under the same settings.
    key: Hashable
    through_alias: bool = False
    witness: Hit | None = None  # a hit of this caller's last search, if all its vectors were cached

    def usable(self, plan: Plan) -> list[str]:
        """The query's fields that can take terms at the place where it is wrapped."""
        fields = [
            name for name in plan.fields if name in self.fields and self.fields[name].nested == plan.nested
        ]
        if not fields:
            raise Skip("no_usable_field")
        return fields

    @property
    def is_alias(self) -> bool:
        return len(self.indices) == 1 and self.indices != (self.name,) and "*" not in self.name

    def address(self, index: str) -> str:
        return self.name if self.through_alias else index


class Targets:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._serial = next(_serials)
        self._known: TTLCache[Hashable, Any] = TTLCache(4096, SECONDS_KEPT)
        self._flights: Flights[Any] = Flights()
        self._profiles = list({p.model_dump_json(): p for p in settings.profiles.values()}.values())

    def likely_profiles(self, search: Search) -> tuple[list[Profile], bool]:
        """Without asking the cluster: the profiles that may apply, and whether the search names them itself."""
        if ":" in search.target:
            raise Skip("remote_cluster")
        named = None if "pit" in search.body else self._by_name(_parts(search.target))
        return ([named], True) if named else (self._profiles, False)

    async def resolve(self, search: Search, session: Session) -> Target:
        key = self._key(search, session)
        target: Target | None = await self._remembered(key, lambda: self._resolve(search, session))
        if target is None:
            raise Skip("not_enrolled")
        if not target.fields:
            self.forget(search, session)  # the index may be about to be made
            raise Skip("no_usable_field")
        return target

    def forget(self, search: Search, session: Session) -> None:
        self._known.pop(self._key(search, session), None)

    def _key(self, search: Search, session: Session) -> Hashable:
        options = tuple(map(search.params.get, _EXPANSION_PARAMETERS))
        return session.caller.identity, search.target, _pit_id(search), options

    async def _remembered(self, key: Hashable, find: Callable[[], Awaitable[Any]]) -> Any:
        async def remember() -> Any:
            found = self._known[key] = await find()
            return found

        try:
            return self._known[key]
        except KeyError:
            return await self._flights.share(key, remember)

    async def _resolve(self, search: Search, session: Session) -> Target | None:
        pit = _pit_id(search)
        parts = _indices_of_pit(pit) if pit else _parts(search.target)
        if not parts or not all([await self._may_be_enrolled(part, session, bool(pit)) for part in parts]):
            return None
        name = ",".join(parts) if pit else search.target
        named = self._by_name(parts)
        params = {key: search.params[key] for key in _EXPANSION_PARAMETERS if key in search.params}
        wanted = [field for profile in ([named] if named else self._profiles) for field in profile.fields]
        indices, types = await _field_caps(session, name, wanted, params)
        if named:
            # A pattern can cover an index that has a stricter profile of its own.
            own = map(self._settings.profile_for, indices if "*" in name else ())
            profile = _common([named, *filter(None, own)])
        else:
            profiles = [await self._profile_of_index(index, session) for index in indices]
            if not profiles or not all(profiles):
                return None
            profile = _common(filter(None, profiles))
        fields = {field: found for field in profile.fields if (found := _text_field(field, types))}
        identity = session.caller.identity
        # A field that one of the indices lacks may be hidden there from this caller alone.
        is_partial = any("unmapped" in types[field] for field in fields)
        is_shared = session.is_elasticsearch and not profile.text_from and not is_partial
        corpus = (",".join(indices), identity if is_partial else b"")
        key = (self._serial, identity, corpus, *fields)
        return Target(name, profile, indices, fields, corpus, b"" if is_shared else identity, key)

    def _by_name(self, parts: list[str]) -> Profile | None:
        profiles = [self._settings.profile_for(part) for part in parts]
        return _common(filter(None, profiles)) if profiles and all(profiles) else None

    async def _may_be_enrolled(self, name: str, session: Session, is_index: bool) -> bool:
        """Decided without a request to `name`, since nothing but the caller's search may reach other indices."""
        if self._settings.profile_for(name):
            return True
        if is_index:
            return await self._profile_of_index(name, session) is not None
        if name.startswith("<") or any(covers(name, enrolled) for enrolled in self._settings.profiles):
            return True
        aliases = await self._remembered((session.caller.identity, "aliases"), lambda: self._aliases(session))
        return name in aliases

    async def _aliases(self, session: Session) -> set[str]:
        """The aliases of enrolled indices, for a caller who may list them."""
        path = path_of(",".join(self._settings.profiles), "_alias")
        try:
            indices = await session.call("GET", path, {"ignore_unavailable": "true"})
        except ClusterError as error:
            if not 400 <= error.status < 429:
                raise
            return set()
        return {alias for index in indices.values() for alias in index.get("aliases", ())}

    async def _profile_of_index(self, index: str, session: Session) -> Profile | None:
        """By its own name, or by that of an enrolled alias or data stream that holds it."""
        if profile := self._settings.profile_for(index):
            return profile
        for pattern, profile in self._settings.profiles.items():
            try:
                indices, _ = await _field_caps(
                    session, pattern, profile.fields, {"ignore_unavailable": "true"}
                )
            except ClusterError as error:
                if error.status not in (403, 404):
                    raise
            else:
                if index in indices:
                    return profile
        return None


async def _field_caps(
    session: Session, name: str, fields: Iterable[str], params: Mapping[str, str]
) -> tuple[tuple[str, ...], dict[str, set[str]]]:
    """The indices behind a name, and the types of these fields and of their parents. Hidden fields are absent."""
    wanted = {path for field in fields for path in (*_parents(field), field)}
    answer = await session.call(
        "GET",
        path_of(name, "_field_caps"),
        {**params, "fields": ",".join(sorted(wanted)), "include_unmapped": "true"},
    )
    return tuple(sorted(answer["indices"])), {field: set(types) for field, types in answer["fields"].items()}


def _text_field(name: str, types: dict[str, set[str]]) -> TextField | None:
    own = types.get(name, set()) - {"unmapped"}
    if not own or not own <= _TEXT_TYPES:
        return None
    parents = [parent for parent in _parents(name) if types.get(parent, set()) - {"unmapped"}]
    source = next((parent for parent in parents if not types[parent] & {"object", "nested"}), name)
    return TextField(
        name, source, next((path for path in reversed(parents) if "nested" in types[path]), None)
    )


def _parents(field: str) -> list[str]:
    return [field[:end] for end, letter in enumerate(field) if letter == "."]


def _parts(target: str) -> list[str]:
    names = [name for name in target.split(",") if not name.startswith("-")]
    return ["*" if name in ("", "_all") else name for name in names]


def _common(profiles: Iterable[Profile]) -> Profile:
    """One search gets one rewrite: it takes the fields that all its indices enrol, if they agree on the rest."""
    first, *others = profiles
    if all(other is first for other in others):
        return first
    fields = tuple(field for field in first.fields if all(field in other.fields for other in others))
    common = first.model_copy(update={"fields": fields})
    if not fields or any(other.model_copy(update={"fields": fields}) != common for other in others):
        raise Skip("mixed_profiles")
    return common


def _pit_id(search: Search) -> str:
    pit = search.body.get("pit")
    return str(pit.get("id")) if isinstance(pit, dict) else ""


def _indices_of_pit(pit: str) -> list[str]:
    try:
        raw = base64.urlsafe_b64decode(pit + "==")
    except ValueError:
        return []
    names = set()
    for uuid in _UUID.finditer(raw):
        end = uuid.start()
        for length in range(1, min(end, 128)):
            name = raw[end - length : end]
            if raw[end - length - 1] == length and re.fullmatch(rb"[^\x00-\x20A-Z]+", name):
                names.add(name.decode(errors="replace"))
    return sorted(names)
