"""The conversations that the page's tests look at."""

import re

from trident import Memory

MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script></textarea></pre><b id="planted">{{ 7*7 }}</b>'

TURNS = [
    {"text": "Morning! Let's sort out the infrastructure today."},
    {"role": "assistant", "text": "Happy to. Which database will it be?"},
    {"text": "We decided to use PostgreSQL for the billing database."},
    {"role": "assistant", "text": "Good choice, that suits invoices well."},
    {"text": "My manager is Helena Brandão."},
    {"text": "I prefer green tea in the afternoon."},
    {"session": "markup", "speaker": MARKUP, "text": f"The widget snippet is {MARKUP}"},
    {"session": "club", "audience": "group:club", "speaker": "Eve", "text": "The clubhouse gate code is 4412."},
    {"session": "lab", "agent": "research", "text": "We decided to use Julia for the orbit simulations."},
]


def id_of(home, words, **selection):
    [found] = [memory.id for memory in Memory(home).list(**selection) if words in memory.text]
    return found


def form_token(client):
    return re.findall(r'name="form_token" value="(\w+)"', client.get("").text)[0]
