"""Words too common to tell one text from another."""

STOP_WORDS = frozenset(
    """a about after again all also am an and any are as at be because been before being both but
    by can could did do does doing done during each for from had has have having he her here hers
    him his how i if in into is it its just me might more most much my no nor not of off on once
    only or other our ours out over own same she should so some such than that the their theirs
    them then there these they this those through to too under until up us very was we were what
    when where which while who whom whose why will with would you your yours
    don didn doesn isn wasn aren weren haven hasn couldn wouldn shouldn
    的 了 是 在 我 你 吗 呢 吧 啊 和 有 什 么 什么 这 那 们 我们""".split()  # noqa: SIM905
)
