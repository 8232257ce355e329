"""Embeddings for a command: it has no deadline, so it embeds what it meets, once, in its own process."""

import asyncio
from collections.abc import Callable, Mapping, MutableMapping, Sequence

from cachetools import LRUCache

from middleware.cluster import Hit
from middleware.cluster.view import View
from middleware.semantic.contents import Contents
from middleware.semantic.model import Model
from middleware.semantic.vectors import Embeddings, Unready, pack, unpack
from middleware.settings import Settings, UserError

_BYTES_FOR_CONTENTS = 64 * 2**20


class LocalEmbedder:
    """Loads the model at the first search that needs it. `kept` holds the embeddings by name."""

    capacity = 0

    def __init__(
        self,
        settings: Settings,
        on_embedded: Callable[[], None] = lambda: None,
        kept: MutableMapping[str, bytes] | None = None,
    ) -> None:
        self._settings = settings
        self._on_embedded = on_embedded
        self._kept = LRUCache(settings.semantic_documents) if kept is None else kept
        self._loaded: tuple[Model, Contents] | UserError | None = None
        self._turn = asyncio.Lock()  # concurrent searches share documents

    @property
    def model(self) -> Model:
        return self._load()[0]

    def expect(self, view: View, words: str) -> None:
        self._load()  # so that a missing model is reported even if nothing is found

    async def embeddings(self, view: View, words: str, hits: Sequence[Hit]) -> Embeddings:
        model, contents = self._load()
        known = await contents.recall(view, hits)
        packed = {hit: self._kept[name] for hit, name in known.items() if name in self._kept}
        if unread := [hit for hit in hits if hit not in packed]:
            names, excerpts = await contents.read(view, unread)
            if len(names) < len(unread):
                raise Unready("not_embedded")
            embedded = await self.embed(excerpts)
            packed |= {hit: embedded.get(name, b"") for hit, name in names.items()}
        if not any(packed.values()):
            raise UserError(
                f"the method semantic reads text from _source, which has none for {', '.join(view.target.fields)} "
                f"in {view.target.name}: set text_from, or choose another method"
            )
        query = await asyncio.to_thread(model.embed_query, words)
        return Embeddings(query, unpack([packed[hit] for hit in hits], model.dimensions))

    async def embed(self, excerpts: Mapping[str, str]) -> dict[str, bytes]:
        embedded = {}
        async with self._turn:
            for name, excerpt in excerpts.items():
                if name not in self._kept:
                    self._kept[name] = pack(await asyncio.to_thread(self.model.embed_document, excerpt))
                    self._on_embedded()
                embedded[name] = self._kept[name]
        return embedded

    def _load(self) -> tuple[Model, Contents]:
        if self._loaded is None:
            try:
                model = Model(self._settings)
                self._loaded = model, Contents(model, _BYTES_FOR_CONTENTS)
            except UserError as error:  # kept, or each concurrent search would wait for the network in turn
                self._loaded = error
        if isinstance(self._loaded, UserError):
            raise self._loaded
        return self._loaded
