"""Says whether a passage is about the query at all. A ranking cannot: something always comes first."""

import numpy as np

from trident.recall.features import Features
from trident.recall.intent import Intent
from trident.recall.matching import Matches
from trident.recall.pool import Array
from trident.recall.ranking import Profile


def relevant(intent: Intent, matches: Matches, features: Features, profile: Profile, min_similarity: float) -> Array:
    return np.asarray((features["meaning"] > 0.4) | (features["exact"] > 0.5))
