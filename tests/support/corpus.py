"""A small made-up English corpus in which words cluster by topic, as feedback needs them to."""

import random

# In each topic the earlier words are the more frequent. No word is in two topics.
_TOPICS = {
    "aviation": """aircraft wing flight pilot airplane runway engine turbine cockpit altitude airport fuselage
        propeller glider landing rudder jet airline helicopter hangar throttle turbulence cabin radar""",
    "medicine": """heart blood patient doctor artery surgery hospital physician disease cardiac vein therapy
        nurse clinic symptom infection vaccine diagnosis pulse lung kidney tumor fever drug""",
    "finance": """bank loan interest credit money debt mortgage investor currency inflation deposit lender
        bond dividend profit budget tax cash payment equity capital pension auditor revenue""",
    "farming": """wheat harvest grain farmer crop corn barley soil tractor seed drought irrigation cattle
        fertilizer pasture orchard oat plough barn sheep cereal acre livestock hay""",
    "astronomy": """planet star orbit telescope galaxy comet moon asteroid astronomer nebula gravity eclipse
        satellite meteor sun observatory crater cosmos constellation supernova quasar spectrum
        zenith pulsar""",
    "music": """violin orchestra concert melody piano symphony composer cello conductor rhythm choir harmony
        opera flute trumpet sonata singer guitar drum chord tempo soprano quartet
        fiddle""",
}
TOPICS = {topic: words.split() for topic, words in _TOPICS.items()}
QUERIES = {topic: " ".join(words[:2]) for topic, words in TOPICS.items()}

_GENERAL = """report year people group study result change problem system number city country week plan work
    question history example method reason team month office story level period member region detail view"""
_VERBS = "shows needs follows affects includes brings supports explains meets changes"
_LINKS = ("and the", "of the", "with a", "in the", "for the", "near a")


def corpus(size=300, seed=7):
    """Documents with `_id`, `title`, `text`, `topic`, `tenant` (acme, globex or initech) and `year`.

    Topics take turns. Some documents of each topic lack the words of its query in `QUERIES`.
    """
    rng = random.Random(seed)
    topics = list(TOPICS)
    return [_document(rng, number, topics[number % len(topics)]) for number in range(size)]


def _document(rng, number, topic):
    own = TOPICS[topic][2:] if rng.random() < 0.2 else TOPICS[topic]
    weights = [1 / (rank + 3) for rank in range(len(own))]

    def noun():
        draw = rng.random()
        if draw < 0.6:
            return rng.choices(own, weights)[0]
        if draw < 0.97:
            return rng.choice(_GENERAL.split())
        return rng.choice(rng.choice(list(TOPICS.values())))  # a stray word, for BM25 to trip over

    def sentence():
        return f"The {noun()} {rng.choice(_VERBS.split())} the {noun()} {rng.choice(_LINKS)} {noun()}."

    return {
        "_id": f"d{number}",
        "title": " ".join(rng.choices(own, weights, k=3)).capitalize(),
        "text": " ".join(sentence() for _ in range(rng.randint(4, 14))),
        "topic": topic,
        "tenant": rng.choice(["acme", "globex", "initech"]),
        "year": rng.randint(2015, 2024),
    }
