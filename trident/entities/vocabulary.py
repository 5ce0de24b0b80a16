"""The types of entity, and the relations between them."""

import re
from typing import Literal, NamedTuple

EntityType = Literal["person", "organisation", "project", "tool", "place", "other"]

SPEAKER = "I"  # stands for whoever said it, until the relation is stored

KIN = (
    *("daughter", "son", "wife", "husband", "partner", "girlfriend", "boyfriend", "mother", "mom", "mum", "father"),
    *("dad", "sister", "brother", "aunt", "uncle", "cousin", "niece", "nephew", "grandmother", "grandfather"),
    *("friend", "neighbour", "neighbor", "dog", "cat"),
)
WORK_ROLES = (
    *("manager", "boss", "colleague", "coworker", "cofounder", "assistant", "client", "mentor", "recruiter"),
    *("doctor", "dentist", "therapist", "accountant", "lawyer", "landlord", "teacher"),
)

PREDICATES = {
    "responsible_for": "The subject owns, leads or maintains the object.",
    "works_at": "The subject is employed by the object.",
    "works_on": "The subject contributes to the object.",
    "reports_to": "The object manages the subject.",
    "lives_in": "The subject's home is in the object.",
    "uses": "The subject is built with, or runs on, the object.",
    "part_of": "The subject belongs to the object.",
}


class Entity(NamedTuple):
    name: str
    type: str
    aliases: tuple[str, ...] = ()


class Link(NamedTuple):
    subject: str
    predicate: str
    object: str


def name_key(name: str) -> str:
    """The same for "Billing" and "the billing service"."""
    name = " ".join(name.casefold().split()).strip(".,?!\"'")
    return re.sub(r"^(?:the|our|project) | (?:service|project|system|app|inc|ltd|gmbh|corp)$", "", name)
