"""Which settings call for the sentence model. It imports nothing heavy, so a supervisor can ask."""

from middleware.settings.model import Settings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"


def uses_semantic(settings: Settings) -> bool:
    profiles = settings.profiles.values()
    return (
        settings.semantic_model is not None
        or "semantic" in (settings.method, *settings.split, *(profile.method for profile in profiles))
        or any(profile.tuning.semantic_pool for profile in profiles)
    )
