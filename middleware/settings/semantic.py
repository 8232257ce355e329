"""Which settings call for the sentence model. It imports nothing heavy, so a supervisor can ask."""

from middleware.settings.model import Settings

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# These shape the loaded model or its caches, so a reload can't change them.
MODEL_KEYS = tuple(key for key in Settings.model_fields if key.startswith("semantic_"))


def uses_semantic(settings: Settings) -> bool:
    profiles = settings.profiles.values()
    return (
        settings.semantic_model is not None
        or "semantic" in (settings.method, *settings.split, *(profile.method for profile in profiles))
        or any(profile.tuning.semantic_pool for profile in profiles)
    )
